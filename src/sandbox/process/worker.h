/* A process cannot leave a user namespace, or regain the privileges that it drops. A worker takes
 * such steps instead, and its results remain in the caller's memory and descriptors. Linux only. */
#pragma once

#include "sandbox/process/spawn.h"

/* Returns the result of `callback` in a process that shares this one's memory and descriptor table.
 * The calling thread is suspended meanwhile. */
int run_in_worker(child_callback *callback, const void *context, struct error *err);
/* The same with additional clone() `flags`. Leaves the zombie `*pid` for worker_reap(). */
int worker_run(int flags, child_callback *callback, const void *context, pid_t *pid,
               struct error *err);
void worker_reap(pid_t *pid);
