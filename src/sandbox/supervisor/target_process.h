/* Inspects `caller`, the thread that made a supervised system call. Functions return 0 or a
 * descriptor, or -1 with errno. A thread id can be reused, so a result is valid only if the
 * notification is still pending afterwards. Linux only. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/string_buffer.h"

static inline int set_errno(int code)
{
    errno = code;
    return -1;
}

int caller_read_memory(pid_t caller, uint64_t address, void *out, size_t size);
/* Fails with ENAMETOOLONG if there is no NUL within `size` bytes. */
int caller_read_string(pid_t caller, uint64_t address, char *out, size_t size);

/* Opens /proc/`caller`/`name`. */
[[nodiscard]] int caller_open_file(pid_t caller, const char *name, int flags);
/* Returns an O_PATH descriptor for the caller's `fd`, or for its cwd if that is AT_FDCWD. */
[[nodiscard]] int caller_open_descriptor(pid_t caller, int fd);
/* Returns an O_PATH descriptor for `path`, relative to `start`, as the caller would resolve it. An
 * absolute `path` starts at the root directory of this process. */
[[nodiscard]] int caller_resolve_path(pid_t caller, int start, const char *path, bool follow);

/* Returns the text after `label` in /proc/`caller`/`file`, which is cached in `content`. */
const char *caller_read_field(pid_t caller, const char *file, const char *label,
                              struct string_buffer *content);
/* Reads the hard RLIMIT_RSS, which Linux does not enforce and a command cannot raise, so it serves
 * as an inherited mark. Unlike prlimit(), this works for a caller with another uid. */
int caller_read_rss_limit(pid_t caller, uint64_t *limit);
