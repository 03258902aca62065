/* Stat, list and read for a `target` from route_resolve_within(); see include/mrw/context.h. Each
 * function opens the canonical path without following symlinks, so it fails if a component was
 * replaced by one, and afterwards checks that the root is still available. Free results with
 * result_free(). */
#pragma once

#include <mrw/context.h>

#include "context/browse/route.h"

constexpr int LIST_LIMIT_DEFAULT = 1000;
constexpr int LIST_LIMIT_MAX = 2000;
constexpr int READ_LENGTH_MAX = 256 * 1024;
constexpr int PREVIEW_LINES = 200;

int browse_stat(const struct config *config, const struct resolved_path *target,
                mrw_file_status *status, struct error *err);
[[nodiscard]] mrw_directory *browse_list(const struct config *config,
                                         const struct resolved_path *target, const char *cursor,
                                         size_t limit, struct error *err);
[[nodiscard]] mrw_content *browse_read(const struct config *config,
                                       const struct resolved_path *target, const mrw_range *range,
                                       struct error *err);
