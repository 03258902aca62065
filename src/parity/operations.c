#include "parity/operations.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "parity/tmpfile.h"

static const char NEW_TEXT[] = "afterwards\n";
constexpr int NEW_MODE = 0750;

/* Like the cwd, this belongs to the process. ACTION_OPEN_BASE sets it. */
static int base_fd = AT_FDCWD;

/* The next three functions consume `fd`, which is -1 if the open failed. */
static int write_and_close(int fd)
{
    AUTO_CLOSE int file = fd;
    return file < 0 ? -1 : write_all(file, NEW_TEXT, strlen(NEW_TEXT));
}

static int truncate_and_close(int fd)
{
    AUTO_CLOSE int file = fd;
    return file < 0 ? -1 : ftruncate(file, 0);
}

static int close_if_open(int fd)
{
    return fd < 0 ? -1 : close(fd);
}

[[nodiscard]] static int open_unlinked_file(const char *directory)
{
    int fd = open_tmpfile(directory);
    if (fd >= 0 || errno != EOPNOTSUPP)
        return fd;
    /* Shared file systems lack O_TMPFILE, and are the most likely to ignore a grant. */
    char path[PATH_MAX];
    AUTO_CLOSE int file = path_join(path, directory, ".mrw-XXXXXX") < 0 ? -1 : mkstemp(path);
    return file < 0 || unlink(path) < 0 ? -1 : take_fd(&file);
}

/* Seccomp filters match rename and chmod separately from their *at variants, so both are used. */
static int call_kernel(enum action action, const char *path, const char *other)
{
    bool has_base = base_fd != AT_FDCWD;
    switch (action) {
    case ACTION_CREATE:
        return write_and_close(openat(base_fd, path, O_WRONLY | O_CREAT, 0666));
    case ACTION_OVERWRITE:
        return write_and_close(openat(base_fd, path, O_WRONLY | O_CREAT | O_TRUNC, 0666));
    case ACTION_APPEND:
        return write_and_close(openat(base_fd, path, O_WRONLY | O_APPEND));
    case ACTION_EDIT:
        return write_and_close(openat(base_fd, path, O_RDWR));
    case ACTION_TRUNCATE:
        return has_base ? truncate_and_close(openat(base_fd, path, O_WRONLY)) : truncate(path, 0);
    case ACTION_OPEN_TRUNCATE:
        return close_if_open(openat(base_fd, path, O_RDONLY | O_TRUNC));
    case ACTION_MKDIR:
        return mkdirat(base_fd, path, 0777);
    case ACTION_RENAME:
        return has_base ? renameat(base_fd, path, base_fd, other) : rename(path, other);
    case ACTION_LINK:
        return linkat(base_fd, path, base_fd, other, 0);
    case ACTION_SYMLINK:
        return symlinkat(other, base_fd, path);
    case ACTION_UNLINK:
        return unlinkat(base_fd, path, 0);
    case ACTION_RMDIR:
        return unlinkat(base_fd, path, AT_REMOVEDIR);
    case ACTION_REMOVE_TREE:
        return remove_tree_at(base_fd, path);
    case ACTION_CHMOD:
        return has_base ? fchmodat(base_fd, path, NEW_MODE, 0) : chmod(path, NEW_MODE);
    case ACTION_TOUCH:
        return utimensat(base_fd, path, nullptr, 0);
    case ACTION_WRITE_TMPFILE:
        return write_and_close(open_unlinked_file(path));
    case ACTION_CHDIR:
        return chdir(path);
    case ACTION_OPEN_BASE:
        return base_fd = open(path, O_RDONLY | O_DIRECTORY);
    }
    errno = EINVAL;
    return -1;
}

int run_syscall_action(enum action action, const char *path, const char *other)
{
    return call_kernel(action, path, other) < 0 ? errno : 0;
}

static int call_fence(mrw_workspace *workspace, const mrw_caller *caller, enum action action,
                      const char *path, const char *other, mrw_error **error)
{
    switch (action) {
    case ACTION_CREATE:
        return write_and_close(mrw_open(workspace, caller, path, O_WRONLY | O_CREAT, 0666, error));
    case ACTION_OVERWRITE:
        return mrw_write(workspace, caller, path, NEW_TEXT, strlen(NEW_TEXT), nullptr, error);
    case ACTION_APPEND:
        return write_and_close(mrw_open(workspace, caller, path, O_WRONLY | O_APPEND, 0, error));
    case ACTION_EDIT:
        return mrw_edit(workspace, caller, path, EDITABLE_TEXT, NEW_TEXT, nullptr, error);
    case ACTION_TRUNCATE:
        return truncate_and_close(mrw_open(workspace, caller, path, O_WRONLY, 0, error));
    case ACTION_OPEN_TRUNCATE:
        return close_if_open(mrw_open(workspace, caller, path, O_RDONLY | O_TRUNC, 0, error));
    case ACTION_MKDIR:
        return mrw_mkdir(workspace, caller, path, 0777, 0, error);
    case ACTION_RENAME:
        return mrw_rename(workspace, caller, path, other, error);
    case ACTION_LINK:
        return mrw_link(workspace, caller, path, other, error);
    case ACTION_SYMLINK:
        return mrw_symlink(workspace, caller, other, path, error);
    case ACTION_UNLINK:
    case ACTION_RMDIR:
        return mrw_unlink(workspace, caller, path, error);
    case ACTION_REMOVE_TREE:
        return mrw_remove_tree(workspace, caller, path, error);
    case ACTION_CHMOD:
        return mrw_chmod(workspace, caller, path, NEW_MODE, error);
    case ACTION_TOUCH:
        return mrw_touch(workspace, caller, path, error);
    case ACTION_WRITE_TMPFILE:
    case ACTION_CHDIR:
    case ACTION_OPEN_BASE:
        break;
    }
    errno = EINVAL;
    return -1;
}

int run_fence_action(mrw_workspace *workspace, const mrw_caller *caller, enum action action,
                     const char *path, const char *other)
{
    mrw_error *error = nullptr;
    if (call_fence(workspace, caller, action, path, other, &error) >= 0)
        return 0;
    if (!error)
        return errno;
    int result = mrw_error_code(error) == MRW_E_DENIED ? EACCES : mrw_error_errno(error);
    mrw_error_free(error);
    return result ? result : EIO;
}

bool is_denial_errno(int error)
{
    /* Mounts cause EROFS, EBUSY for a mount point, and EXDEV if one path is outside. */
    return error == EACCES || error == EPERM || error == EROFS || error == EBUSY || error == EXDEV;
}
