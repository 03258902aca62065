/* Client helpers for the daemon of $MRW_HOME. An unexpected error exits the test program. */
#pragma once

#include <limits.h>

#include "client/client.h"
#include "support/checked.h"

#define REQUIRE(succeeded, err) \
    ((succeeded) ? (void)0      \
                 : exit_with_error("%s: %s", error_code_get_name((err)->code), (err)->message))

struct client *create_client(void);
/* Connects to a running daemon, without a handshake. */
struct channel connect_to_daemon(void);
/* Calls client_call() with the JSON parameters that `format` expands to. */
cJSON *call_daemon(struct client *client, struct error *err, const char *method, const char *format,
                   ...) PRINTF_LIKE(4, 5);
/* Like call_daemon(), but exits on an error and discards the result. */
#define REQUIRE_CALL(client, ...)                                           \
    do {                                                                    \
        struct error err_;                                                  \
        AUTO_JSON cJSON *result_ = call_daemon(client, &err_, __VA_ARGS__); \
        REQUIRE(result_, &err_);                                            \
    } while (0)
