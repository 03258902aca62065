/* Finds and opens the workspace of a command line. */
#pragma once

#include "lib/workspace.h"

/* `primary` is a path argument. It may be missing if it still has records to list or remove. */
[[nodiscard]] mrw_workspace *open_named_workspace(const char *primary, struct error *err);
/* Searches upward from the cwd for a registered primary or a git top level. */
[[nodiscard]] mrw_workspace *open_nearest_workspace(struct error *err);
