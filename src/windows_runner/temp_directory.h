/* The private temp directory of one run. */
#pragma once

#include "error.h"

/* Returns a random path in `parent` without creating it. The caller frees the string. */
[[nodiscard]] wchar_t *temp_directory_generate_path(const wchar_t *parent);
/* Fails if `path` exists. */
[[nodiscard]] int temp_directory_create(const wchar_t *path);
/* Removes `directory` recursively without following links. The command must have exited. */
[[nodiscard]] int temp_directory_remove(const wchar_t *directory);
