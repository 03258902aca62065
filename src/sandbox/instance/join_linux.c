/* Joins an instance: see join.h. */
#include "sandbox/instance/join.h"

#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>

#include "base/file.h"

constexpr int RESPONSE_TIMEOUT_MS = 15'000;
constexpr int ATTEMPTS_MAX = 32;

static int call_outer_supervisor(const char *state_dir)
{
    return (int)TEMP_FAILURE_RETRY(
        syscall(SYS_renameat2, INSTANCE_REQUEST_FD, state_dir, INSTANCE_REQUEST_FD, nullptr, 0));
}

enum nesting_kind instance_get_nesting(const char *state_dir)
{
    int result = call_outer_supervisor(state_dir);
    return result == NESTED_SAME_STATE_DIR || result == NESTED_OTHER_STATE_DIR ? result
                                                                               : NOT_IN_INSTANCE;
}

int join_send_request(const struct join_request *request, struct error *err)
{
    struct packet packet = {MESSAGE_JOIN, request->grants_hash, .data = request->spec.data,
                            .size = request->spec.length};
    if (request->nesting != NOT_IN_INSTANCE) {
        AUTO_CLOSE int fd = call_outer_supervisor(nullptr);
        if (fd < 0 || (packet_send(fd, &packet, 0) < 0 && errno != EPIPE))
            return fail_unavailable_errno(err, "cannot reach the supervisor of the outer run");
        return take_fd(&fd);
    }

    CLEANUP(instance_directory_close) struct instance_directory directory;
    if (instance_directory_open(&directory, request->state_dir, err) < 0)
        return -1;
    return instance_send_join(&directory, request->executable, &packet, err);
}

static int wait_for_response(int connection, int64_t deadline, struct error *err)
{
    struct pollfd readable = {connection, POLLIN, 0};
    for (int64_t now; (now = get_monotonic_ms()) < deadline;)
        if (poll(&readable, 1, (int)(deadline - now)) > 0)
            return 0;
    fail(err, MRW_E_UNRESPONSIVE, "the sandbox's supervisor did not respond in %d seconds",
         RESPONSE_TIMEOUT_MS / 1000);
    return hint(err, "a file system of the workspace may be unresponsive: mrw doctor");
}

/* A supervisor closes the connection if it exits, or no longer accepts launches. */
static int receive_namespaces(const struct join_request *request, int *connection,
                              struct packet *response, struct error *err)
{
    char text[2 * ERROR_TEXT_MAX];
    int64_t deadline = get_monotonic_ms() + RESPONSE_TIMEOUT_MS;

    for (int attempt = 0; attempt < ATTEMPTS_MAX; attempt++) {
        if (wait_for_response(*connection, deadline, err) < 0)
            return -1;
        struct packet packet = {.data = text, .size = sizeof text};
        int result = packet_receive(*connection, &packet, 0);
        if (result < 0 && errno != ECONNRESET)
            return fail_errno(err, "cannot receive the sandbox's namespaces");
        if (result == 0 && packet.type == MESSAGE_FAILED)
            return message_decode_error(&packet, err);
        if (result == 0 && packet.type == MESSAGE_READY) {
            *response = packet;
            response->data = nullptr;
            return 0;
        }
        close_fd(connection);
        *connection = result == 0 ? packet.fds[0] : join_send_request(request, err);
        if (*connection < 0)
            return -1;
    }
    fail_unavailable(err, "the supervisor %s exited without a response", request->executable);
    return hint(err, "check that the executable and the library have the same version");
}

int join_enter_namespaces(const struct join_request *request, int *connection, int *ruleset,
                          struct error *err)
{
    AUTO_PACKET struct packet response = {};
    if (receive_namespaces(request, connection, &response, err) < 0)
        return -1;
    *ruleset = response.value ? response.fds[--response.fd_count] : -1;
    bool has_user_namespace = response.fd_count > 1;
    if (has_user_namespace && setns(response.fds[1], CLONE_NEWUSER) < 0)
        return fail_unavailable_errno(err, "cannot enter the sandbox's user namespace");
    if (setns(response.fds[0], CLONE_NEWNS) == 0)
        return 0;
    fail_unavailable_errno(err, "cannot enter the sandbox's mount namespace");
    return has_user_namespace ? PROVIDER_FATAL : -1;
}

int join_finish(int connection, int listener, struct error *err)
{
    struct packet packet = {MESSAGE_STARTED, .fds = {listener}, .fd_count = listener >= 0};
    if (packet_send(connection, &packet, 0) == 0)
        return 0;
    fail_unavailable_errno(err, "cannot register the command with the sandbox's supervisor");
    return hint(err, "the supervisor may have been killed; retry");
}
