/* The directory that replaces an agent's configuration directory in one workspace:
 *
 *     ~/.local/share/mrw/agents/WORKSPACE/NAME/state    granted to the agent
 *     ~/.local/share/mrw/agents/WORKSPACE/NAME/copied   the source version of each copied file
 *
 * The contents of `state` are untrusted, so no symlink in it is followed. */
#pragma once

#include <limits.h>

#include "base/string_buffer.h"
#include "config/config.h"
#include "fence/fence.h"
#include "hosts/agent/profile.h"

constexpr int AGENT_SETTINGS_BYTES_MAX = 256 << 20; /* Claude Code's JSON file grows with use */

struct agent_state {
    const struct agent_profile *profile; /* borrowed */
    char path[PATH_MAX];                 /* canonical path of `state` */
    char versions_path[PATH_MAX];        /* canonical path of `copied` */
    char home[PATH_MAX];                 /* the agent's configuration directory, or "" */
    bool is_home_overridden;             /* `home` is the value of the profile's homeVariable */
};

/* Initializes `state` for the agent `name`, and creates its directories unless they exist. */
int agent_state_create(struct agent_state *state, const struct agent_profile *profile,
                       const char *name, const struct config *config, struct error *err);
/* Renames the agent state of workspace `from` to that of `to`, without overwriting. Returns 1, or
 * 0 if there is none. */
int agent_state_relocate(const struct config *from, const struct config *to, struct error *err);
/* Appends `state->home` and each file that the profile copies or links. */
void agent_state_list_sources(const struct agent_state *state, struct string_list *paths);
/* Updates all copies of and symlinks to the user's settings. */
int agent_state_import_settings(const struct agent_state *state, struct error *err);
/* Copies `source` if it has changed since it was last copied. Otherwise keeps the agent's edits. */
int agent_state_update_copy(const struct agent_state *state, const char *source, struct error *err);
/* Returns 1 if the copy of `source` exists and was made from its current version, else 0 or -1. */
int agent_state_check_copy(const struct agent_state *state, const char *source, struct error *err);

/* These return 0, or -1 with errno. The first replaces the entry `name`, even a directory; `flags`
 * are those of save_file_at(). The second stores the source version of the copy `name`. */
int agent_state_write_file(const struct agent_state *state, const char *name,
                           const struct string_buffer *content, unsigned flags);
int agent_state_save_version(const struct agent_state *state, const char *name,
                             const mrw_file_version *version);
