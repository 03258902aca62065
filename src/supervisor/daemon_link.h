/* Answers the daemon's MESSAGE_SYNC, once a change is in effect or cannot be. */
#pragma once

#include "supervisor/instance/instance.h"

/* The requests that have no response yet. Empty when zero-initialized. */
struct sync_request {
    bool is_pending;
    uint32_t id;
    int64_t deadline;
    struct string_list narrowed_paths;
};

/* Reads one packet from the daemon. Returns whether it is a request. */
bool sync_request_receive(struct sync_request *request);
/* Call it after synchronizing, with the error if that failed. Defers the response for a moment if a
 * revocation is pending, since most files are open only briefly. */
void sync_request_try_respond(struct sync_request *request, struct instance *instance,
                              const struct error *failure);
