/* Records that last for one run or one tool call. They are appended to a config_copy(). */
#pragma once

#include "base/string_list.h"
#include "config/config.h"

/* `path` is canonical. Fails only if allocation fails. */
struct record *config_add_transient_record(struct config *config, mrw_kind kind, const char *path);
/* Protects the file or directory that `path` resolves to, if there is one. Returns 1, and adds no
 * record, if that contains the primary. */
int config_protect_existing(struct config *config, const char *path, struct error *err);
/* Appends the paths to protect for the file `name` of `project`: its directory, unless that is
 * `project`, and the file, which can be a symlink to outside that directory. */
void list_settings_paths(const char *project, const char *name, struct string_list *paths);
