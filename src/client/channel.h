/* One connection to the daemon, as a stream of JSON-RPC messages. Every wait has a deadline, and
 * no write raises SIGPIPE. client_open_channel() opens one. */
#pragma once

#include <stdint.h>

#include "json/json.h"

struct client;

struct channel {
    int fd; /* non-blocking; -1 if closed */
    struct string_buffer input;
    size_t consumed; /* the length of `input` that was already returned as lines */
    bool lost;       /* the daemon has closed its end */
};

#define CHANNEL_CLOSED ((struct channel){.fd = -1})
#define AUTO_CHANNEL CLEANUP(channel_close)

/* A deadline is a value of get_monotonic_ms(), or one of these. */
#define DEADLINE_NOW 0
#define DEADLINE_NEVER INT64_MAX

/* These return 1 when done, 0 at the deadline, or -1. */
int channel_send(struct channel *channel, const struct string_buffer *lines, int64_t deadline,
                 struct error *err);
/* Before polling `fd`, call this until it returns 0: messages may be waiting in `input`. */
int channel_receive(struct channel *channel, int64_t deadline, cJSON **message, struct error *err);
/* The same without parsing. The line ends with a NUL, and is valid until the next call. */
int channel_receive_line(struct channel *channel, int64_t deadline, char **line, size_t *length,
                         struct error *err);
/* json_parse() for text from the daemon. */
cJSON *channel_parse_message(const char *json, size_t length, struct error *err);
void channel_close(struct channel *channel);
