/* Reopens the cwd and inherited descriptors on the instance's mounts. */
#include "sandbox/providers/native/reopen_fds.h"

#include <dirent.h>

#include "base/os.h"
#include "sandbox/linux/capabilities.h"
#include "sandbox/linux/landlock_ruleset.h"
#include "sandbox/linux/namespaces.h"
#include "sandbox/process/worker.h"

/* A new mount namespace contains a copy of the cwd's mount, which the descriptor keeps alive. */
static int open_read_only_cwd(const void *, struct error *err)
{
    if ((!has_capability(CAP_SYS_ADMIN) && enter_new_user_namespace(err) < 0) ||
        enter_new_mount_namespace(err) < 0)
        return -1;
    struct mount_attr attributes = {.attr_set = MOUNT_ATTR_RDONLY};
    return tree_set_attributes(AT_FDCWD, "/", attributes) < 0
               ? -1
               : open(".", OS_OPEN_DIRECTORY | O_CLOEXEC);
}

int cwd_save(const struct grants *grants, struct saved_cwd *cwd, struct error *err)
{
    cwd->fd = -1;
    if (getcwd(cwd->path, sizeof cwd->path) && chdir(cwd->path) == 0)
        return 0;
    fail_unavailable_errno(err, "cannot reopen the current directory");
    if (!grants_allow_all(grants))
        cwd->fd = run_in_worker(open_read_only_cwd, nullptr, nullptr);
    return cwd->fd < 0 ? hint(err, "change to a directory that exists") : 0;
}

int cwd_restore(const struct saved_cwd *cwd, struct error *err)
{
    if ((cwd->fd >= 0 ? fchdir(cwd->fd) : chdir(cwd->path)) == 0)
        return 0;
    fail_unavailable_errno(err, "cannot reopen the current directory");
    return hint(err, "change to a directory that exists");
}

void cwd_clear(struct saved_cwd *cwd)
{
    close_fd(&cwd->fd);
}

static int reopen_fd(const struct inherited_fds *fds, int fd, struct error *err)
{
    struct stat before, after;
    if (fcntl(fd, F_GETFD) != 0 || fstat(fd, &before) < 0)
        return 0;
    bool is_directory = S_ISDIR(before.st_mode);
    if (!is_directory && (!S_ISREG(before.st_mode) || before.st_nlink == 0))
        return 0;

    char path[PATH_MAX];
    int flags = fcntl(fd, F_GETFL);
    bool is_writable = (flags & O_ACCMODE) != O_RDONLY;
    bool needs_no_reopening = !fds->is_nested && !fds->grants->denies.count;
    if (!is_directory && (is_writable ? fd <= STDERR_FILENO : needs_no_reopening))
        return 0;
    if (os_get_fd_path(fd, path) < 0)
        return fail_errno(err, "cannot resolve the path of descriptor %d", fd);
    if (!is_directory && grants_allow_write(fds->grants, path))
        return is_writable && fds->ruleset >= 0 ? ruleset_add_file(fds->ruleset, fd, err) : 0;
    if (!is_directory &&
        (is_writable || (!fds->is_nested && !find_containing_grant(&fds->grants->denies, path))))
        return 0;

    AUTO_CLOSE int new_fd = os_open_nofollow(path, flags & O_PATH, 0);
    off_t offset = lseek(fd, 0, SEEK_CUR);
    if (new_fd >= 0 && fstat(new_fd, &after) == 0 && after.st_dev == before.st_dev &&
        after.st_ino == before.st_ino && (offset <= 0 || lseek(new_fd, offset, SEEK_SET) >= 0) &&
        dup2(new_fd, fd) >= 0)
        return 0;
    fail_unavailable(err, "inherited descriptor %d (%s) cannot be confined", fd, path);
    return hint(err, "close the descriptor for the command: %d<&-", fd);
}

static int reopen_all_fds(const struct inherited_fds *fds, struct error *err)
{
    AUTO_CLOSE int fd_directory = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    alignas(struct dirent64) char entries[4096];
    ssize_t size = -1;
    while (fd_directory >= 0 && (size = getdents64(fd_directory, entries, sizeof entries)) > 0) {
        for (ssize_t offset = 0; offset < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + offset);
            offset += entry->d_reclen;
            if (entry->d_name[0] != '.' &&
                reopen_fd(fds, (int)strtol(entry->d_name, nullptr, 10), err) < 0)
                return -1;
        }
    }
    return size < 0 ? fail_unavailable_errno(err, "cannot list /proc/self/fd") : 0;
}

int reopen_inherited_fds(const struct inherited_fds *fds, struct error *err)
{
    if (!fds->only_stdio)
        return reopen_all_fds(fds, err);
    for (int fd = 0; fd < 3; fd++)
        if (reopen_fd(fds, fd, err) < 0)
            return -1;
    return 0;
}
