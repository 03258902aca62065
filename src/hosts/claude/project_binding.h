/* Binds a project directory to one primary. Workspace discovery depends on .git entries, which a
 * confined command can create or remove, so the result is stored in the state directory, which
 * no confined command can write. */
#pragma once

#include <limits.h>

#include "base/error.h"

/* Gets the primary that is bound to `project`, the initial cwd of Claude Code, or "" if none is. */
int project_binding_read(const char *state_dir, const char *project, char primary[PATH_MAX],
                         struct error *err);
int project_binding_write(const char *state_dir, const char *project, const char *primary,
                          struct error *err);
