/* UTF-16 strings. The caller frees each result with free(). */
#pragma once

#include "resource.h"

/* Maximum number of UTF-16 code units in a path or a command line, including the final NUL. */
constexpr int WIDE_MAX = 32767;

[[nodiscard]] wchar_t *wide_format(const wchar_t *format, ...);
/* Equivalent to JavaScript's toLowerCase(). */
[[nodiscard]] wchar_t *wide_to_lowercase(const wchar_t *text);
