/* flood KIND COUNT PRIMARY ROOT: opens COUNT connections to the daemon of $MRW_HOME, which send the
 * load pattern KIND. Concurrently, a normal client adds and removes ROOT and must receive every
 * response. The pattern reads-files reads PRIMARY/large. */
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/file.h"
#include "protocol/protocol.h"
#include "support/daemon_client.h"

#define REQUEST_PREFIX \
    "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"%s\",\"params\":{\"primary\":\"%s\""

static const struct flood_kind {
    const char *name;
    const char *method;  /* NULL: no request is sent */
    const char *members; /* optional: more parameters, each after a comma */
    const char *padding; /* repeated `padding_count` times in "touched" */
    int padding_count;
    int request_count;
    bool is_unterminated;  /* the request has no final newline */
    bool expects_response; /* each connection must receive a result */
} kinds[] = {
    {.name = "idle"},
    {.name = "reads-response", .method = "scope", .request_count = 1, .expects_response = true},
    {.name = "never-reads", .method = "records", .request_count = 3000},
    {.name = "never-reads-errors", .method = "unknown-method", .request_count = 3000},
    {.name = "never-reads-jobs", .method = "scope", .request_count = 100},
    {.name = "lists", .method = "workspaces", .request_count = 2},
    {.name = "reads-files",
     .method = "files.read",
     .members = ",\"path\":\"large\",\"offset\":0,\"length\":1048576",
     .request_count = 2},
    {.name = "subscribes", .method = "subscribe", .request_count = 300},
    {.name = "partial-message",
     .method = "instructions",
     .padding = "    ",
     .padding_count = 250000,
     .request_count = 1,
     .is_unterminated = true},
    {.name = "many-values",
     .method = "instructions",
     .padding = "\"\",",
     .padding_count = 16000,
     .request_count = 2},
    {.name = "long-values",
     .method = "instructions",
     .padding = "\"0123456789012345678901234567890123456789012345678901234567\",",
     .padding_count = 16000,
     .request_count = 1},
};

struct connection {
    struct channel channel;
    size_t sent_bytes;
};

static void build_payload(const struct flood_kind *kind, const char *primary,
                          struct string_buffer *payload)
{
    for (int i = 0; i < kind->request_count; i++) {
        buffer_printf(payload, REQUEST_PREFIX "%s%s", kind->method, primary,
                      kind->members ? kind->members : "", kind->padding ? ",\"touched\":[" : "");
        for (int j = 0; j < kind->padding_count; j++)
            buffer_append(payload, kind->padding);
        if (!kind->is_unterminated)
            buffer_append(payload, kind->padding ? "0]}}\n" : "}}\n");
    }
}

static void send_valid_requests(struct client *client, const char *primary, const char *root)
{
    REQUIRE_CALL(client, "add", "{\"primary\":\"%s\",\"roots\":[{\"path\":\"%s\"}]}", primary,
                 root);
    REQUIRE_CALL(client, "scope", "{\"primary\":\"%s\"}", primary);
    REQUIRE_CALL(client, "remove", "{\"primary\":\"%s\",\"roots\":[\"%s\"]}", primary, root);
}

/* Returns true if any bytes of `payload` were sent. The daemon may have closed the connection. */
static bool send_payload(struct connection *connection, const struct string_buffer *payload)
{
    if (connection->sent_bytes == payload->length)
        return false;
    ssize_t size = send(connection->channel.fd, payload->data + connection->sent_bytes,
                        payload->length - connection->sent_bytes, MSG_NOSIGNAL);
    connection->sent_bytes += size > 0 ? size : 0;
    return size > 0;
}

static void expect_result(struct channel *channel)
{
    AUTO_JSON cJSON *response = nullptr;
    struct error err;

    if (channel_receive(channel, get_monotonic_ms() + 60000, &response, &err) <= 0 ||
        !json_get(response, "result"))
        exit_with_error("a client received no result within 60 seconds");
}

static void raise_descriptor_limit(int count)
{
    struct rlimit limit;

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = (rlim_t)count + 64;
    if (setrlimit(RLIMIT_NOFILE, &limit) < 0)
        exit_with_error("cannot raise RLIMIT_NOFILE for %d connections", count);
}

int main(int argc, char **argv)
{
    const struct flood_kind *kind = kinds;

    while (argc == 5 && kind < kinds + COUNT_OF(kinds) && strcmp(kind->name, argv[1]) != 0)
        kind++;
    if (argc != 5 || kind == kinds + COUNT_OF(kinds))
        exit_with_error("usage: flood KIND COUNT PRIMARY ROOT");
    int count = parse_int_checked(argv[2]);
    AUTO_FREE struct connection *connections = calloc(count, sizeof(*connections));
    AUTO_CLIENT struct client *client = create_client();
    AUTO_BUFFER struct string_buffer payload = {};

    build_payload(kind, argv[3], &payload);
    if (!connections || payload.failed)
        exit_with_error("out of memory");
    raise_descriptor_limit(count);
    send_valid_requests(client, argv[3], argv[4]);
    for (int i = 0; i < count; i++)
        connections[i].channel = connect_to_daemon();
    for (bool progress = true; progress;) {
        progress = false;
        for (int i = 0; i < count; i++)
            progress |= send_payload(&connections[i], &payload);
        send_valid_requests(client, argv[3], argv[4]);
    }

    for (int i = 0; i < count; i++) {
        if (kind->expects_response)
            expect_result(&connections[i].channel);
        channel_close(&connections[i].channel);
    }
    send_valid_requests(client, argv[3], argv[4]);
    return 0;
}
