/* Path operations. A *normalized* path is absolute, with no ".", "..", repeated or trailing slash.
 * A *canonical* path also has no symlink. Functions return 0, or -1 with errno. */
#pragma once

#include <limits.h>
#include <stddef.h>

/* False for NULL, and for a path that does not fit PATH_MAX. */
bool path_is_normalized(const char *path);
/* Whether normalized `path` is `directory` or a descendant of it. */
bool path_is_within(const char *path, const char *directory);
/* Like path_is_within(), but false if `path` equals `directory`. */
bool path_is_below(const char *path, const char *directory);
bool path_overlaps(const char *a, const char *b);
/* Orders paths so that a directory is immediately followed by its descendants. */
int path_compare(const char *a, const char *b);
/* The last component; "" for "/". */
const char *path_get_name(const char *path);
/* Removes the last component of normalized `path`. Returns false for "/". */
bool path_strip_name(char *path);

int path_copy(char out[PATH_MAX], const char *path);
/* `name` if it is absolute, else `directory`/`name`. `out` may be `directory`. */
int path_join(char out[PATH_MAX], const char *directory, const char *name);
/* `directory`/`subdirectory`/HASH, where HASH is the FNV-1a hash of `key` in hexadecimal. */
int path_join_hashed(char out[PATH_MAX], const char *directory, const char *subdirectory,
                     const char *key);
/* Normalizes absolute `path` lexically. `out` may be `path`. */
int path_normalize(char out[PATH_MAX], const char *path);
/* Resolves `relative` lexically against `path`. Returns false unless `inverse` maps it back. */
bool path_resolve_install_relative(char out[PATH_MAX], const char *path, const char *relative,
                                   const char *inverse);
/* Normalizes absolute `path`, resolving only the symlinks that precede a "..". */
int path_normalize_physical(char out[PATH_MAX], const char *path);
/* readlink() with a terminating NUL. */
int path_read_link(char out[PATH_MAX], const char *path);
/* Canonicalizes absolute `path`, whose trailing components need not exist. Follows dangling
 * symlinks too, but a symlink in the last component only with `follow`. */
int path_resolve(char out[PATH_MAX], const char *path, bool follow);
/* Resolves absolute `path` one component at a time. Fails with EACCES unless `is_trusted` accepts
 * each symlink that is followed, and each directory that a ".." leaves. */
int path_resolve_trusted(char out[PATH_MAX], const char *path,
                         bool (*is_trusted)(const void *context, const char *entry),
                         const void *context);

/* $HOME if it is absolute, else the account's home directory; NULL if there is none. */
const char *path_get_home(void);
/* Makes `argument` absolute: expands "~", and resolves a relative path against the cwd. */
int path_expand_argument(char out[PATH_MAX], const char *argument);
/* $`variable`/mrw if that is absolute, else ~/`fallback`/mrw. `variable` may be NULL. */
int path_get_xdg_directory(char out[PATH_MAX], const char *variable, const char *fallback);
