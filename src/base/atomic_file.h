/* Atomic file replacement: the content is written to a temporary file in the same directory, which
 * is renamed over the target. If it cannot get the target's owner, group, mode and ACL, it is
 * copied into the target instead. Functions return 0, or -1 with errno. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "base/error.h"

constexpr int SAVE_PRIVATE = 1; /* mode 0600; the default is the old mode, or 0666 & ~umask */
constexpr int SAVE_DURABLE = 2; /* fsync() before the rename */

/* Replaces `name` without a policy check. If it is a symlink, the symlink itself is replaced.
 * Without SAVE_PRIVATE, returns the number of other hard links, which keep the old content. */
int save_file_at(int directory, const char *name, const void *data, size_t size, unsigned flags);
/* `path` is absolute. */
int save_file(const char *path, const void *data, size_t size, unsigned flags);
/* Resolves a user-specified `path` for save_file(). A dangling symlink is not followed, so that one
 * in an untrusted repository cannot cause a file to be created elsewhere. */
int resolve_save_target(char out[PATH_MAX], const char *path);

/* The individual steps of save_file_at(). */
struct temp_file {
    int directory; /* borrowed */
    int fd;
    char name[sizeof(".mrw-0123456789abcdef")]; /* "" if there is no file to unlink */
};

#define DECLARE_TEMP_FILE(variable) CLEANUP(temp_file_close) struct temp_file variable = {.fd = -1}

int temp_file_create(struct temp_file *temp, int directory, mode_t mode);
/* Copies the owner, group, mode, ACL and extended attributes of the regular file `name`, whose
 * status is `old`. If it returns false, use temp_file_overwrite() instead of a rename. */
bool temp_file_copy_metadata(const struct temp_file *temp, const char *name,
                             const struct stat *old);
/* Copies the content into the existing file `name`, which is not atomic, and returns a descriptor
 * of that file. Rejects a file with other hard links or a set-ID bit. If the file is left partly
 * written, the temporary file is kept and `err` names it. `path` is for messages. */
int temp_file_overwrite(struct temp_file *temp, const char *name, const char *path,
                        struct error *err);
/* With `exclusive`, fails with EEXIST if `name` exists. */
int temp_file_rename(struct temp_file *temp, const char *name, bool exclusive);
/* Removes the file unless it has been renamed. Preserves errno. */
void temp_file_close(struct temp_file *temp);
