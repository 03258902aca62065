/* macOS has no close_range() or closefrom(), so callers iterate over descriptors instead. */
#pragma once

#include <libproc.h>
#include <unistd.h>

/* Returns an upper bound of the open descriptors. Without a buffer, proc_pidinfo() returns the size
 * of the process's descriptor table. Async-signal-safe. */
static inline int get_fd_upper_bound(void)
{
    int size = proc_pidinfo(getpid(), PROC_PIDLISTFDS, 0, nullptr, 0);
    return size > 0 ? size / (int)sizeof(struct proc_fdinfo) : getdtablesize();
}
