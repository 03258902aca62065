/* Fenced file operations.
 *
 * Each operation checks the canonical path against the policy and then uses descriptors, so no race
 * can redirect a write outside the workspace. Relative paths are resolved against the primary. A
 * denial fails with MRW_E_DENIED. Functions return 0 or -1 unless stated otherwise. */
#ifndef MRW_FENCE_H
#define MRW_FENCE_H

#include <mrw/workspace.h>
#include <sys/types.h>

/* Returns 0 if `path` is currently writable. The result is advisory: to write without a race, use
 * one of the operations below. */
MRW_API int mrw_check(mrw_workspace *workspace, const mrw_caller *caller, const char *path,
                      mrw_error **error);

/* Like open(2), but requires `path` to be writable, even with O_RDONLY. Returns a descriptor. */
MRW_API int mrw_open(mrw_workspace *workspace, const mrw_caller *caller, const char *path,
                     int flags, mode_t mode, mrw_error **error);

/* A file's version: "DEVICE:INODE:SIZE:MTIME_NS:CTIME_NS". */
typedef struct mrw_file_version {
    char text[112];
} mrw_file_version;

#define MRW_PARENTS 1u     /* write, mkdir: create missing parents, but never a root */
#define MRW_CREATE_ONLY 2u /* write: fail with MRW_E_EXISTS if the file exists */
#define MRW_REPLACE_ALL 4u /* edit: replace every match */

typedef struct mrw_write_options {
    unsigned flags;
    const char *if_version;        /* if set, any other version fails with MRW_E_STALE */
    mrw_file_version *new_version; /* if set, receives the version that was written */
} mrw_write_options;

/* Stores the current version of `path` in `version`. Reads are not fenced, so any path works. */
MRW_API int mrw_stat_version(mrw_workspace *workspace, const char *path, mrw_file_version *version,
                             mrw_error **error);

/* Replaces or creates a file atomically, following symlinks whose target is writable. An
 * existing file keeps its owner, group, mode and ACL: if the caller cannot assign them to a new
 * file, the write is in place and not atomic, or fails. A new file gets mode 0666 & ~umask. Among
 * concurrent writers with the same `if_version` or with MRW_CREATE_ONLY, in any process, exactly
 * one succeeds. `options` may be NULL. An unknown flag fails with MRW_E_USAGE. */
MRW_API int mrw_write(mrw_workspace *workspace, const mrw_caller *caller, const char *path,
                      const void *data, size_t size, const mrw_write_options *options,
                      mrw_error **error);

/* Replaces `old_text` with `new_text` and saves the file like mrw_write(). Fails with
 * MRW_E_NO_MATCH if there is no occurrence, and with MRW_E_AMBIGUOUS if there are several and
 * MRW_REPLACE_ALL is not set. LF and CRLF match each other; the file keeps its line endings and its
 * BOM. Returns the number of replacements. */
MRW_API int mrw_edit(mrw_workspace *workspace, const mrw_caller *caller, const char *path,
                     const char *old_text, const char *new_text, const mrw_write_options *options,
                     mrw_error **error);

typedef struct mrw_write_result {
    size_t detached_link_count; /* other hard links to the old file, which keep the old content */
} mrw_write_result;

/* Like mrw_write() and mrw_edit(), but also set `result`, unless it is NULL. */
MRW_API int mrw_write_with_result(mrw_workspace *workspace, const mrw_caller *caller,
                                  const char *path, const void *data, size_t size,
                                  const mrw_write_options *options, mrw_write_result *result,
                                  mrw_error **error);
MRW_API int mrw_edit_with_result(mrw_workspace *workspace, const mrw_caller *caller,
                                 const char *path, const char *old_text, const char *new_text,
                                 const mrw_write_options *options, mrw_write_result *result,
                                 mrw_error **error);

/* Like mkdir(2). With MRW_PARENTS, an existing directory is not an error. */
MRW_API int mrw_mkdir(mrw_workspace *workspace, const mrw_caller *caller, const char *path,
                      mode_t mode, unsigned flags, mrw_error **error);
/* Like rename(2) and link(2). Both paths must be writable. `to` is the new path, not its parent. */
MRW_API int mrw_rename(mrw_workspace *workspace, const mrw_caller *caller, const char *from,
                       const char *to, mrw_error **error);
MRW_API int mrw_link(mrw_workspace *workspace, const mrw_caller *caller, const char *from,
                     const char *to, mrw_error **error);
/* Like symlink(2). `target` is not checked, because a symlink grants no access. */
MRW_API int mrw_symlink(mrw_workspace *workspace, const mrw_caller *caller, const char *target,
                        const char *path, mrw_error **error);
/* Removes a file, a symlink itself, or an empty directory. */
MRW_API int mrw_unlink(mrw_workspace *workspace, const mrw_caller *caller, const char *path,
                       mrw_error **error);
/* Removes `path` recursively, without following symlinks or crossing mount points. If the policy
 * denies any path in the tree, nothing is removed. */
MRW_API int mrw_remove_tree(mrw_workspace *workspace, const mrw_caller *caller, const char *path,
                            mrw_error **error);
/* Like chmod(2). */
MRW_API int mrw_chmod(mrw_workspace *workspace, const mrw_caller *caller, const char *path,
                      mode_t mode, mrw_error **error);
/* Sets the access and modification times of an existing file to the current time. */
MRW_API int mrw_touch(mrw_workspace *workspace, const mrw_caller *caller, const char *path,
                      mrw_error **error);

#endif
