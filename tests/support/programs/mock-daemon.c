/* mock-daemon older|newer|disconnect: locks $MRW_HOME and simulates a daemon with an older or a
 * newer protocol version, or one that closes the connection on each mutation without a response. It
 * prints the method of each request that has a proof of write access. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "daemon/server/jsonrpc.h"
#include "daemon/store/state_directory.h"
#include "protocol/protocol.h"
#include "protocol/socket.h"
#include "support/daemon_client.h"

#define CHALLENGE_NAME "0123456789abcdef"

static const char *mode;

/* Appends the response to `out`. Returns false to close the connection. */
static bool handle_request(const char *method, const cJSON *id, struct string_buffer *out)
{
    struct error err;
    char result[32];

    if (strcmp(method, "hello") == 0 && strcmp(mode, "newer") == 0) {
        fail(&err, MRW_E_DAEMON_UNAVAILABLE, "the daemon no longer supports this protocol");
        jsonrpc_append_error(out, id, 0, &err, nullptr);
    } else if (strcmp(method, "hello") == 0) {
        int protocol = PROTOCOL_VERSION - (strcmp(mode, "older") == 0);
        jsonrpc_append_raw_result(out, id, result, sprintf(result, "{\"protocol\":%d}", protocol));
    } else if (strcmp(method, "records") == 0) {
        const char *primary = getenv("PWD");
        AUTO_BUFFER struct string_buffer records = {};
        buffer_printf(&records,
                      "{\"primary\":\"%s\",\"site\":{\"stateDir\":\"%s\"},\"roots\":[],"
                      "\"protected\":[],\"allowances\":[],\"caps\":[]}",
                      primary, daemon_dir.path);
        jsonrpc_append_raw_result(out, id, records.data, records.length);
    } else if (unlinkat(daemon_dir.temp_fd, CHALLENGE_NAME, 0) < 0) {
        fail(&err, MRW_E_CONFINED, "proof of write access is required");
        jsonrpc_append_error(out, id, 0, &err, TEMP_DIRECTORY_NAME "/" CHALLENGE_NAME);
    } else {
        puts(method);
        fflush(stdout);
        if (strcmp(method, "stop") != 0)
            return false;
        jsonrpc_append_raw_result(out, id, result, sprintf(result, "{\"pid\":%d}", (int)getpid()));
        state_dir_close_socket();
        state_dir_release_lock();
        daemon_dir.socket_fd = -1;
    }
    return true;
}

static bool serve_request(struct channel *channel)
{
    AUTO_JSON cJSON *request = nullptr;
    AUTO_BUFFER struct string_buffer out = {};
    struct error err;

    /* Connections are served sequentially, so an idle one times out after one second. */
    return channel_receive(channel, get_monotonic_ms() + 1000, &request, &err) > 0 &&
           handle_request(json_get_string(request, "method"), json_get(request, "id"), &out) &&
           channel_send(channel, &out, DEADLINE_NEVER, &err) > 0;
}

int main(int argc, char **argv)
{
    struct error err;

    if (argc != 2)
        exit_with_error("usage: mock-daemon older|newer|disconnect");
    mode = argv[1];
    REQUIRE(state_dir_acquire(&err) == 0, &err);
    while (daemon_dir.socket_fd >= 0) {
        poll(&(struct pollfd){.fd = daemon_dir.socket_fd, .events = POLLIN}, 1, -1);
        AUTO_CHANNEL struct channel channel = {.fd = socket_accept(daemon_dir.socket_fd)};
        while (daemon_dir.socket_fd >= 0 && serve_request(&channel))
            continue;
    }
    return 0;
}
