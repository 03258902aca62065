/* Previews an import: applies the rules of `mrw add` to the entries of a workspace file. */
#pragma once

#include "context/workspace_file/workspace_file.h"

/* Validates the `entries` that the parser has not skipped. Each `path` may be relative to canonical
 * `directory`, and must resolve to `recorded_path` if that is set. The result contains copies; free
 * it with result_free(). */
[[nodiscard]] mrw_import *import_create_preview(const struct config *config, const char *directory,
                                                const char *format,
                                                const mrw_import_entry entries[], size_t count,
                                                struct error *err);
