#pragma once

/* Opens an unnamed file in `directory` for writing. Returns its descriptor, or -1 with errno, which
 * is EOPNOTSUPP if the system or the file system has no O_TMPFILE. */
[[nodiscard]] int open_tmpfile(const char *directory);
