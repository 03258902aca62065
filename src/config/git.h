/* Inspection of git's on-disk layout. These functions read files and never run git. */
#pragma once

#include <limits.h>

#include "config/config.h"

/* If `root` is a linked worktree or a submodule, stores its git directory in `out` and returns 1.
 * Returns 0 if it is neither, and -1 if memory or file descriptors are exhausted. */
int git_resolve_link(const char *root, char out[PATH_MAX]);
/* Like git_resolve_link(), but returns 0 if a sandboxed process could have created the link. */
int git_find_external_directory(const struct config *config, const char *root, char out[PATH_MAX]);

/* Whether a component of `path` ends in ".git" or is ".bare". A sandboxed process can create HEAD,
 * objects and refs in a granted directory, but cannot rename that directory. */
bool git_has_repository_component(const char *path);
/* Whether `directory` has the HEAD, objects and refs of a repository. */
bool git_is_repository(const char *directory);
/* Whether `directory` has a .git entry. */
bool git_is_top_level(const char *directory);
/* Truncates canonical `path` to its nearest ancestor with a .git entry, stopping below `home`
 * (which may be NULL) and below sticky directories. If there is none, returns false, and `path` is
 * the last directory that was checked. */
bool git_find_top_level(char path[PATH_MAX], const char *home);
