/* Lexical operations on Windows paths. No function accesses the file system. */
#pragma once

#include "wide_string.h"

/* This path prefix disables the MAX_PATH limit and Win32 path normalization. */
#define VERBATIM_PREFIX L"\\\\?\\"

/* Accepts only a drive-absolute path in which Win32 interprets every component literally. */
[[nodiscard]] int path_validate(const wchar_t *path);
/* Validates `input` and returns a copy with single backslashes as separators, and with a trailing
 * one only after the drive. The caller frees it. */
[[nodiscard]] wchar_t *path_normalize(const wchar_t *input);

/* Compares normalized paths case-insensitively, as the file system does. */
bool path_is_equal(const wchar_t *a, const wchar_t *b);
/* Returns true if the normalized paths are equal or one is an ancestor of the other. */
bool path_overlaps(const wchar_t *a, const wchar_t *b);
