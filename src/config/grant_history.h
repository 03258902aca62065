/* The directories that a workspace has ever been granted. A confined command may have forged a
 * worktree or submodule entry in any of them, so a git directory that overlaps one is granted only
 * to a root that was linked to it beforehand.
 *
 * The file is history/HASH in the state directory: pairs of NUL-terminated strings. A pair is a
 * granted directory ("." for the primary), and its git directory or "". The history of a root's own
 * path also has the pair of "@PRIMARY" and "" for each workspace that was granted that root. */
#pragma once

#include "base/string_buffer.h"
#include "config/config.h"

/* These two return 0, or -1 with errno. An absent file is an empty history. */
int grant_history_load(const struct user_dirs *user_dirs, const char *primary,
                       struct string_buffer *history);
int grant_history_save(const struct user_dirs *user_dirs, const char *primary,
                       const struct string_buffer *history);
/* Stores "@`primary`" in the history of `root`. */
int grant_history_save_owner(const struct user_dirs *user_dirs, const char *root,
                             const char *primary);

/* Reads the pair at `*offset` and advances it. Returns false at the end. */
bool grant_history_read_pair(const struct string_buffer *history, size_t *offset,
                             const char *pair[2]);
/* Appends the pair unless it is present. */
void grant_history_add(struct string_buffer *history, const char *directory,
                       const char *git_directory);
/* Whether `path` is within a directory that was granted. */
bool grant_history_covers_path(const struct string_buffer *history, const char *path);
/* Returns 1 if no command of `config`'s workspace can have forged the link from its primary or root
 * `directory` to `git_directory`, else 0, or -1 with errno. A primary's link is also checked
 * against the history of every workspace that can write the primary. */
int grant_history_check_link(const struct config *config, const char *directory,
                             const char *git_directory);
