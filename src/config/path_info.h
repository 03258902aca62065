/* Resolution and type checks of paths on disk. */
#pragma once

#include <limits.h>

#include "config/config.h"

struct path_info {
    char path[PATH_MAX]; /* normalized, with symlinks unresolved */
    char canonical[PATH_MAX];
    bool directory;
    bool socket;
};

/* Calls path_normalize_case(), so that paths can be compared bytewise. Fails with unsupported-path.
 */
int normalize_path_case(char path[PATH_MAX], struct error *err);
/* Fails with not-absolute, unsupported-path, unresponsive or missing. */
int path_info_read(const char *path, struct path_info *info, struct error *err);
/* Fails with not-a-directory. */
int path_info_check_directory(const struct path_info *info, struct error *err);
int path_info_read_directory(const char *path, struct path_info *info, struct error *err);

/* Whether `path` is a directory and has no symlink component. */
bool is_canonical_directory(const char *path);
/* Creates `user_dirs->cache_dir` if it is absent. Returns is_canonical_directory() of it. */
bool ensure_cache_directory(const struct user_dirs *user_dirs);
