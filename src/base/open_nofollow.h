/* Opens a normalized path without following symlinks, portably. See os_open_nofollow(). */
#pragma once

#include <sys/types.h>

/* os_open_nofollow() with one openat(O_NOFOLLOW) per component, for kernels without openat2(). */
[[nodiscard]] int os_open_by_walk(const char *path, int flags, mode_t mode);
/* The same for a nonempty `path` that may be relative to the directory `start`. */
[[nodiscard]] int os_open_by_walk_at(int start, const char *path, int flags, mode_t mode);
/* Makes all later calls to os_open_nofollow() use os_open_by_walk(). */
void os_prefer_walk(void);
bool os_walk_is_preferred(void);
/* Opens the parent directory of `path` with os_open_nofollow(). */
[[nodiscard]] int os_open_parent_nofollow(const char *path, int flags);
