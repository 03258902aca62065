/* File system operations, run either as system calls or through the fence. Both functions return 0
 * or an errno value, so that their results can be compared. */
#pragma once

#include <mrw/fence.h>

enum action {
    ACTION_CREATE,
    ACTION_OVERWRITE,
    ACTION_APPEND,
    ACTION_EDIT,
    ACTION_TRUNCATE,
    ACTION_OPEN_TRUNCATE, /* O_RDONLY | O_TRUNC, a write without write access */
    ACTION_MKDIR,
    ACTION_RENAME,
    ACTION_LINK,
    ACTION_SYMLINK,
    ACTION_UNLINK,
    ACTION_RMDIR,
    ACTION_REMOVE_TREE,
    ACTION_CHMOD,
    ACTION_TOUCH,
    /* The fence has none of the following. */
    ACTION_WRITE_TMPFILE, /* writes an unnamed file in a directory */
    ACTION_CHDIR,
    ACTION_OPEN_BASE, /* opens a directory, against which later relative paths are resolved */
};

/* The text that ACTION_EDIT replaces. */
#define EDITABLE_TEXT "before\n"

/* `other` is the new name for a rename or link, the target for a symlink, and otherwise "". */
int run_syscall_action(enum action action, const char *path, const char *other);
/* Returns EACCES for a denial. */
int run_fence_action(mrw_workspace *workspace, const mrw_caller *caller, enum action action,
                     const char *path, const char *other);

/* Returns whether a sandbox can report a denial with errno value `error`. */
bool is_denial_errno(int error);
