#include "client/rpc.h"

#include <poll.h>
#include <pthread.h>

#include "base/file.h"
#include "base/path.h"
#include "client/client_internal.h"
#include "client/connect.h"
#include "protocol/protocol.h"
#include "protocol/record_json.h"
#include "json/json_reader.h"

/* Multiplies the timeout after the handshake, since the daemon has its own timeouts for a job. */
constexpr int JOB_TIMEOUT_FACTOR = 6;

/* One attempt at a call, on one connection. */
struct attempt {
    struct client *client;
    struct channel *channel;
    const struct string_buffer *request;
    bool outcome_unknown; /* the daemon may have applied a mutation */
    bool daemon_outdated;
    const char *challenge; /* from the last response, or NULL; points into the channel's input */
};

static int send_lines(struct attempt *attempt, const struct string_buffer *lines, struct error *err)
{
    int64_t deadline = get_monotonic_ms() + attempt->client->timeout_ms;

    int sent = channel_send(attempt->channel, lines, deadline, err);
    return sent == 0 ? client_fail_timeout(attempt->client, attempt->channel, err) : sent;
}

/* Sets `err` and attempt->challenge from the "error" member of a response. */
static void decode_error(struct attempt *attempt, char *error, struct error *err)
{
    char *data = json_find_member(error, "data");
    char *values[] = {json_find_member(data, "code"), json_find_member(data, "message"),
                      json_find_member(data, "hint"), json_find_member(data, "challenge")};
    const char *strings[COUNT_OF(values)];

    for (size_t i = 0; i < COUNT_OF(values); i++)
        strings[i] = values[i] ? json_read_string(&JSON_READER(values[i])) : nullptr;
    error_from_strings(strings[0], strings[1], strings[2], err);
    attempt->challenge = strings[3];
    attempt->outcome_unknown = false;
}

/* Receives the next response, skipping notifications. Returns the text of its result, which is
 * valid until the next receive, or NULL with `err` set. */
static char *receive_result(struct attempt *attempt, int timeout_factor, struct error *err)
{
    int64_t deadline = get_monotonic_ms() + (int64_t)timeout_factor * attempt->client->timeout_ms;

    for (char *line, *value;;) {
        int received = channel_receive_line(attempt->channel, deadline, &line, &(size_t){}, err);
        if (received == 0)
            client_fail_timeout(attempt->client, attempt->channel, err);
        if (received <= 0)
            return nullptr;

        if ((value = json_find_member(line, "result"))) {
            struct json_reader reader = JSON_READER(value);
            json_skip_value(&reader);
            if (json_peek_byte(&reader) == '\0')
                break;
            *reader.cursor = '\0';
            return value;
        }
        if ((value = json_find_member(line, "error"))) {
            decode_error(attempt, value, err);
            return nullptr;
        }
        if (!(value = json_find_member(line, "method")))
            break;
        if (strncmp(value, "\"closing\"", strlen("\"closing\"")) == 0)
            attempt->outcome_unknown = false;
    }
    return fail_null(err, MRW_E_DAEMON_UNAVAILABLE, "the daemon sent an invalid JSON-RPC message");
}

/* Connects, and sends `hello` and the request in one write to save a round trip. That is safe with
 * any daemon version, since none applies a mutation without a proof of write. */
static int start_attempt(struct attempt *attempt, struct error *err)
{
    AUTO_BUFFER struct string_buffer lines = {};

    buffer_printf(&lines,
                  MESSAGE_START(0) "\"method\":\"hello\","
                                   "\"params\":{\"protocol\":%d,\"canonical\":true}}\n",
                  PROTOCOL_VERSION);
    buffer_append_n(&lines, attempt->request->data, attempt->request->length);
    channel_close(attempt->channel);
    if (client_connect(attempt->client, attempt->channel, err) < 0 ||
        send_lines(attempt, &lines, err) < 0)
        return -1;

    char *result = receive_result(attempt, 1, err);
    const char *version = json_find_member(result, "protocol");
    attempt->daemon_outdated = !version || strtol(version, nullptr, 10) < PROTOCOL_VERSION;
    return result ? 0 : -1;
}

/* A proof of write: a file that was created or, on a full disk, a lock that is held. */
struct proof {
    char path[PATH_MAX];
    int lock_fd; /* -1 unless it is a lock */
};

/* Closing any descriptor of a file releases all of the process's locks on it. */
static pthread_mutex_t proof_lock_mutex = PTHREAD_MUTEX_INITIALIZER;

static void release_proof_lock(struct proof *proof)
{
    if (proof->lock_fd < 0)
        return;
    close_fd(&proof->lock_fd);
    pthread_mutex_unlock(&proof_lock_mutex);
}

/* Returns whether it has locked the byte for `digits`. Preserves errno. */
static bool acquire_proof_lock(const struct client *client, const char *digits, struct proof *proof)
{
    struct flock range = proof_get_lock_range(digits, F_WRLCK);
    char path[PATH_MAX];
    int sys = errno;

    if (path_join(path, client->state_dir, TEMP_DIRECTORY_NAME "/" PROOF_LOCK_NAME) == 0)
        proof->lock_fd = open(path, O_WRONLY | O_CLOEXEC);
    if (proof->lock_fd >= 0) {
        pthread_mutex_lock(&proof_lock_mutex);
        if (fcntl(proof->lock_fd, F_SETLK, &range) < 0)
            release_proof_lock(proof);
    }
    errno = sys;
    return proof->lock_fd >= 0;
}

/* Creates the file named by `challenge`, or on a full disk acquires the equivalent lock. */
static int create_proof(const struct client *client, const char *challenge, struct proof *proof,
                        struct error *err)
{
    static const char prefix[] = TEMP_DIRECTORY_NAME "/";
    const size_t length = sizeof(prefix) - 1;

    if (strncmp(challenge, prefix, length) != 0 ||
        challenge[length + strspn(challenge + length, "0123456789abcdef")] != '\0')
        return fail(err, MRW_E_DAEMON_UNAVAILABLE,
                    "invalid challenge path \"%s\": expected tmp/ followed by hexadecimal digits",
                    challenge);
    AUTO_CLOSE int fd = path_join(proof->path, client->state_dir, challenge) < 0
                            ? -1
                            : open(proof->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    /* After ENOENT the daemon is being replaced, so it will close this connection. */
    if (fd >= 0 || errno == ENOENT)
        return 0;
    if (is_disk_full_errno(errno) && acquire_proof_lock(client, challenge + length, proof))
        return 0;

    if (is_confinement_errno(errno)) {
        fail(err, MRW_E_CONFINED,
             "a confined command cannot change mrw's settings: it cannot write %s",
             client->state_dir);
        return hint(err, "run the mrw command in a terminal outside the sandbox");
    }
    fail_errno(err, "cannot write in the state directory %s", client->state_dir);
    error_set_code(err, MRW_E_STORAGE_UNAVAILABLE);
    return hint(err,
                "no record was changed; free disk space if the file system is full, then retry");
}

/* Returns the result of the request that start_attempt() sent. If the daemon responds with a
 * challenge, creates the proof of write and sends the request again. */
static char *finish_attempt(struct attempt *attempt, struct error *err)
{
    CLEANUP(release_proof_lock) struct proof proof = {.lock_fd = -1};

    char *result = receive_result(attempt, JOB_TIMEOUT_FACTOR, err);
    if (result || !attempt->challenge)
        return result;
    if (create_proof(attempt->client, attempt->challenge, &proof, err) < 0)
        return nullptr;
    attempt->outcome_unknown = send_lines(attempt, attempt->request, err) > 0;
    result = attempt->outcome_unknown ? receive_result(attempt, JOB_TIMEOUT_FACTOR, err) : nullptr;
    if (!result)
        unlink(proof.path);
    return result;
}

int client_wait_for_exit(struct channel *channel, struct error *err)
{
    int64_t deadline = get_monotonic_ms() + JOB_TIMEOUT_FACTOR * DEFAULT_TIMEOUT_MS;
    int received;

    do
        received = channel_receive_line(channel, deadline, &(char *){}, &(size_t){}, err);
    while (received > 0);
    if (received == 0)
        return fail(err, MRW_E_DAEMON_UNAVAILABLE, "the daemon did not exit after a stop request");
    return channel->lost ? 0 : -1;
}

/* Stops the daemon, unless another client has already replaced it. */
static int stop_outdated_daemon(struct client *client, struct error *err)
{
    static char line[] = MESSAGE_START(1) "\"method\":\"stop\"}\n";
    const struct string_buffer request = {.data = line, .length = strlen(line)};
    AUTO_CHANNEL struct channel channel = CHANNEL_CLOSED;
    struct attempt attempt = {.client = client, .channel = &channel, .request = &request};

    if (start_attempt(&attempt, err) < 0)
        return channel.lost ? 0 : -1;
    if (!attempt.daemon_outdated)
        return 0;
    if (finish_attempt(&attempt, err))
        return client_wait_for_exit(&channel, err);
    if (channel.lost)
        return 0;
    if (err->code != MRW_E_CONFINED)
        return -1;
    fail(err, MRW_E_CONFINED, "a confined command cannot replace the daemon of an older mrw");
    return hint(err, "run `mrw list` in a terminal outside the sandbox, then retry");
}

void *rpc_call(struct client *client, const struct string_buffer *request, rpc_decoder *decode,
               struct channel *channel, struct error *err)
{
    ENSURE_ERROR(err);
    int64_t deadline = get_monotonic_ms() + client->timeout_ms;

    for (bool replaced = false;; poll(nullptr, 0, RETRY_DELAY_MS)) {
        struct attempt attempt = {.client = client, .channel = channel, .request = request};

        bool started = start_attempt(&attempt, err) == 0;
        if (started && attempt.daemon_outdated && !client->autostart_disabled) {
            if (replaced) {
                fail(err, MRW_E_DAEMON_UNAVAILABLE, "the restarted daemon is from an older mrw");
                return hint_null(err, "upgrade mrw, or set $MRW_EXECUTABLE to a newer executable");
            }
            if (stop_outdated_daemon(client, err) < 0)
                return nullptr;
            replaced = true;
            continue;
        }

        char *json = started ? finish_attempt(&attempt, err) : nullptr;
        void *result = json ? decode(json, err) : nullptr;
        if (!result && attempt.outcome_unknown) {
            fail(err, MRW_E_OUTCOME_UNKNOWN, "the change may or may not have been made: %s",
                 err->message);
            return hint_null(err, "check the records before you retry: mrw list");
        }
        if (result || !channel->lost || get_monotonic_ms() >= deadline)
            return result;
    }
}
