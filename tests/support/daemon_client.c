/* Daemon client helpers for test programs: see daemon_client.h. */
#include "support/daemon_client.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "protocol/protocol.h"
#include "protocol/socket.h"

struct client *create_client(void)
{
    struct error err;
    struct client *client = client_new(nullptr, &err);

    REQUIRE(client, &err);
    return client;
}

struct channel connect_to_daemon(void)
{
    char state_dir[PATH_MAX];
    struct error err;
    int fd;

    REQUIRE(state_dir_locate(state_dir, nullptr, &err) == 0, &err);
    while ((fd = socket_connect(state_dir, SOCKET_NAME)) < 0 && errno == EAGAIN)
        poll(nullptr, 0, 1);
    if (fd < 0)
        exit_with_error("cannot connect to the daemon in %s: %s", state_dir, strerror(errno));
    return (struct channel){.fd = fd};
}

cJSON *call_daemon(struct client *client, struct error *err, const char *method, const char *format,
                   ...)
{
    AUTO_FREE char *text = nullptr;
    va_list arguments;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        exit_with_error("out of memory");
    va_end(arguments);
    AUTO_JSON cJSON *params = json_parse(text, strlen(text), MRW_E_USAGE, err);
    REQUIRE(params, err);
    return client_call(client, method, params, err);
}
