/* Checked operations for test programs. Each prints a message and exits with status 1 on failure.
 */
#pragma once

[[noreturn, gnu::format(printf, 1, 2)]] void exit_with_error(const char *format, ...);

/* Parses all of `digits` as a non-negative decimal int. */
[[nodiscard]] int parse_int_checked(const char *digits);

/* Opens `path` with `flags` and O_CLOEXEC. A new file gets mode 0666, less the umask. */
[[nodiscard]] int open_checked(const char *path, int flags);
