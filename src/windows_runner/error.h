/* The last error of the runner, which has one thread. A function that returns -1 or nullptr has set
 * it. */
#pragma once

#include <wchar.h>
#include <windows.h>

extern wchar_t last_error[2048];

/* Formats last_error and, unless `system_error` is 0, appends the system's message for it. */
void error_set(DWORD system_error, const wchar_t *format, ...);
/* Prints `prefix` and last_error as one line on stderr, with control characters escaped. */
void error_print(const wchar_t *prefix);

#define fail_with_code(...)     \
    ({                          \
        error_set(__VA_ARGS__); \
        -1;                     \
    })
#define fail(...) fail_with_code(0, __VA_ARGS__)
#define fail_win32(...) fail_with_code(GetLastError(), __VA_ARGS__)
#define fail_null(...) (error_set(0, __VA_ARGS__), nullptr)
#define fail_win32_null(...) (error_set(GetLastError(), __VA_ARGS__), nullptr)
