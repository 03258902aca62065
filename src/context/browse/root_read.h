/* Reads untrusted files: only regular files, only inside a root, and only a bounded length.
 * Functions return -1 with errno on failure. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/string_buffer.h"

/* Resolves the symlinks in absolute `path`. Fails with EXDEV if the result is outside `root`. */
[[nodiscard]] int resolve_in_root(char out[PATH_MAX], const char *root, const char *path);
/* Opens the regular file at canonical `path` for reading. Any other file type fails with EINVAL
 * and is not opened, because opening a device or FIFO has side effects. */
[[nodiscard]] int open_regular_file(const char *path, struct stat *status);
/* The same for `name` in `directory`, which must resolve to a path inside `root`. */
[[nodiscard]] int open_in_root(const char *root, const char *directory, const char *name,
                               struct stat *status);
/* Appends `length` bytes from `offset`, or fewer at end of file. Always allocates `out->data`. */
int read_range(int fd, uint64_t offset, size_t length, struct string_buffer *out);
