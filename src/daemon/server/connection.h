/* Line-based client connections, with limits that isolate clients from each other. A connection has
 * at most one request in progress. Call these functions on the event loop. */
#pragma once

#include <sys/queue.h>
#include <uv.h>

#include "base/string_buffer.h"
#include "protocol/protocol.h"

struct connection {
    LIST_ENTRY(connection) link;
    uv_poll_t poll;
    int fd; /* -1 once closed; the struct is freed in a later loop iteration */
    int poll_events;
    bool input_ended;
    bool has_duplicate_fd;       /* the socket stays open after `fd` is closed */
    struct string_buffer input;  /* received but not yet handled */
    struct string_buffer output; /* the first `sent_bytes` have been sent */
    size_t sent_bytes;
    uint64_t active_at;

    size_t attached_bytes;   /* the memory usage of `request` and `listeners` */
    size_t budgeted_bytes;   /* its part of the memory budget */
    uint64_t budgeted_since; /* when `budgeted_bytes` was last 0 */

    struct pending_request *request; /* in progress, or nullptr */
    bool sends_canonical_paths;      /* its primaries are not resolved */
    bool ignores_foreign_denies;     /* its protocol version predates them */
    bool has_write_proof;
    char challenge[CHALLENGE_DIGITS + 1];

    /* The workspace that the client caches. If the count exceeds 1, any key invalidates it. */
    uint64_t cached_key, cached_key_count;
    LIST_HEAD(, listener) listeners;
    size_t listener_count;
};

/* Read-only outside connection.c. */
extern struct connection_set {
    LIST_HEAD(, connection) list; /* newest first; includes those closed in this loop iteration */
    size_t open_count;
    uint64_t active_at; /* the loop time of the last client activity, or 0 */
} connections;

/* Takes ownership of the accepted socket `fd`. */
void connection_open(int fd);
/* Sends the pending output, then handles the buffered requests. */
void connection_resume(struct connection *connection);
/* Sends `output` without blocking. Returns whether all of it was sent. */
bool connection_flush(struct connection *connection);
void connection_close(struct connection *connection);
/* Closes each connection as soon as it has no running edit. */
void connection_drain_all(void);
