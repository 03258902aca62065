/* A method of the socket protocol. The server loads the workspace `params.primary`, calls `run` or
 * `edit` on a worker thread, and then `finish` on the event loop. `params` is an object or nullptr.
 */
#pragma once

#include "config/config.h"
#include "json/json.h"

struct connection; /* opaque in this directory */

enum method_flag {
    METHOD_GLOBAL = 1 << 0,     /* has no "primary" parameter; `config` is nullptr */
    METHOD_PRIVILEGED = 1 << 1, /* requires the proof of write access; implied by `edit` */
    METHOD_REVOCABLE = 1 << 2,  /* `run` is repeated if the workspace changes concurrently */
    METHOD_RECORDS = 1 << 3,    /* the result is the cached, serialized config */
    METHOD_EXTENSIBLE = 1 << 4, /* ignores unknown parameters, which later versions may send */
    METHOD_ENFORCES = 1 << 5,   /* ends with the enforcement step, as `edit` does */
    /* Gets the client's pid in the parameter PEER_PID_KEY, which a client cannot send. It is
     * privileged unless the parameter "confined" is true. */
    METHOD_PEER = 1 << 6,
};

#define PEER_PID_KEY "peerPid"

/* An array of methods ends with an element whose `name` is nullptr. */
struct method {
    const char *name;
    /* The accepted keys besides "primary", separated by spaces. "roots.path" is the key "path" of
     * each object in the array "roots". */
    const char *parameters;
    unsigned flags;
    /* Returns the result. It may block, may run concurrently and more than once, and must not
     * access the event loop's state. After a timeout, the client receives `unresponsive`. */
    cJSON *(*run)(const struct config *config, const cJSON *params, struct error *err);
    /* Instead of `run`: modifies `draft`, which is saved and published if it returns a result. */
    cJSON *(*edit)(struct config *draft, const cJSON *params, struct error *err);
    /* Optional, and must not block. `config` is current, and is the one passed to `run`. It may
     * modify `result`, which is an empty object if there is no `run`. */
    int (*finish)(struct connection *connection, const struct config *config, const cJSON *params,
                  cJSON *result, struct error *err);
    /* Optional: a second edit, of the workspace in the parameter "from", which runs after `edit` is
     * saved and provides the result. `edit` must have validated that parameter. */
    const struct method *source_step;
};

/* Returns `json`. If that is nullptr, sets the error no-memory. */
static inline cJSON *check_json_allocation(cJSON *json, struct error *err)
{
    return json ? json : fail_memory_null(err);
}
