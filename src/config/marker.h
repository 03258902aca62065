/* Markers record facts about a directory that a confined command must not be able to change. Each
 * is a symlink in the state directory, named after the directory's file ID so that it survives a
 * rename. Paths are canonical. */
#pragma once

#include <limits.h>

#include "config/config.h"

enum marker_kind {
    MARKER_REGISTERED,    /* a primary that has records; the symlink target is its path */
    MARKER_ROOT,          /* a root; the symlink target is the path at which it was first added */
    MARKER_GIT_TOP_LEVEL, /* a primary or root that had a .git entry */
};

/* These two return 0, or -1 with errno. An existing marker is not replaced. */
int marker_create(const struct user_dirs *user_dirs, const char *directory, enum marker_kind kind);
int marker_remove(const struct user_dirs *user_dirs, const char *directory, enum marker_kind kind);
bool marker_exists(const struct user_dirs *user_dirs, const char *directory, enum marker_kind kind);
/* Whether `directory` was marked at another path, which no longer resolves to it. */
bool marker_find_former_path(const struct user_dirs *user_dirs, const char *directory,
                             enum marker_kind kind, char former_path[PATH_MAX]);
/* Creates MARKER_GIT_TOP_LEVEL if `directory` has a .git entry. */
int marker_record_git_top_level(const struct user_dirs *user_dirs, const char *directory);
