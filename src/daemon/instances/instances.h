/* The daemon's side of the sandbox instances. Call these functions on the event loop. */
#pragma once

#include <sys/types.h>

#include "base/string_list.h"

/* A process that a change of `path` does not reach. */
struct holder {
    pid_t pid; /* 0 if no process was identified */
    const char *path, *reason;
    bool keeps_access; /* false if it only lacks a new grant */
};

typedef void holder_callback(void *context, const struct holder *holders, size_t count);

/* Starts to watch for new supervisors. */
void instances_init(void);
/* Connects to each supervisor that has no connection yet. */
void instances_attach_all(void);

/* Calls `on_done`, possibly before it returns, once each instance of `primary` has applied the
 * current records or has timed out. That includes the instances of other workspaces with a grant
 * that overlaps one of `foreign_paths`. Borrows its arguments until then. */
void instances_apply_change(const char *primary, const struct string_list *narrowed_paths,
                            const struct string_list *foreign_paths, holder_callback *on_done,
                            void *context);
