#include "base/atomic_file.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/os.h"
#include "base/path.h"

/* The name is not derived from the target's name, which may already be NAME_MAX bytes long. */
int temp_file_create(struct temp_file *temp, int directory, mode_t mode)
{
    char name[sizeof(temp->name)] = ".mrw-";

    if (generate_random_hex(name + strlen(name), sizeof(name) - strlen(name)) < 0)
        return -1;
    temp->directory = directory;
    temp->fd = openat(directory, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (temp->fd < 0)
        return -1;
    memcpy(temp->name, name, sizeof(name));
    return 0;
}

bool temp_file_copy_metadata(const struct temp_file *temp, const char *name, const struct stat *old)
{
    struct stat new;

    if (!os_owner_is_mapped(old) || fstat(temp->fd, &new) < 0)
        return false;
    if ((new.st_uid != old->st_uid || new.st_gid != old->st_gid) &&
        fchown(temp->fd, old->st_uid, old->st_gid) < 0)
        return false;

    AUTO_CLOSE int source =
        openat(temp->directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (source < 0 || os_copy_attributes(source, temp->fd) < 0)
        return false;
    /* Checks the resulting status: fchmod() fails on a file system without modes, which needs none,
     * and may succeed without setting S_ISGID. */
    fchmod(temp->fd, old->st_mode & 07777);
    return fstat(temp->fd, &new) == 0 && new.st_mode == old->st_mode && new.st_uid == old->st_uid &&
           new.st_gid == old->st_gid;
}

/* Copies the bytes from offset `start` up to `end` to the same offsets in `to`. */
static int copy_range(int from, int to, off_t start, off_t end)
{
    char buffer[32 * 1024];

    if (lseek(to, start, SEEK_SET) < 0)
        return -1;
    for (ssize_t size; start < end; start += size) {
        size = pread(from, buffer, MIN(end - start, (off_t)sizeof(buffer)), start);
        if (size == 0)
            errno = EIO;
        if (size <= 0 || write_all(to, buffer, size) < 0)
            return -1;
    }
    return 0;
}

static int open_for_overwrite(int directory, const char *name, const char *path,
                              struct stat *status, struct error *err)
{
    ENSURE_ERROR(err);
    AUTO_CLOSE int fd =
        openat(directory, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, status) < 0) {
        fail_errno(err, "cannot preserve the owner, group and ACL of %s or write it in place",
                   path);
        return hint(err, "make the file writable, or remove and recreate it");
    }
    if (!S_ISREG(status->st_mode))
        return fail(err, MRW_E_NOT_A_FILE, "%s is not a regular file", path);
    /* Another hard link may be outside the roots, and write(2) clears the set-ID bits. */
    if (status->st_nlink == 1 && !(status->st_mode & (S_ISUID | S_ISGID)))
        return take_fd(&fd);
    fail(err, MRW_E_IO,
         "cannot preserve the owner, group and ACL of %s or write it in place: it has %s", path,
         status->st_nlink == 1 ? "a set-user-ID or set-group-ID bit" : "other hard links");
    err->sys = status->st_nlink == 1 ? EPERM : EMLINK;
    return hint(err, "edit the file as its owner outside the sandbox, or remove and recreate it");
}

int temp_file_overwrite(struct temp_file *temp, const char *name, const char *path,
                        struct error *err)
{
    struct stat old, new;

    AUTO_CLOSE int fd = open_for_overwrite(temp->directory, name, path, &old, err);
    if (fd < 0)
        return -1;
    if (fstat(temp->fd, &new) < 0)
        return fail_errno(err, "cannot write %s", path);

    /* The file grows first, so that a full disk is detected before any old byte changes. */
    off_t common_size = MIN(old.st_size, new.st_size);
    if (copy_range(temp->fd, fd, common_size, new.st_size) < 0) {
        fail_errno(err, "cannot write %s", path);
        if (ftruncate(fd, old.st_size) == 0)
            return -1;
    } else if (copy_range(temp->fd, fd, 0, common_size) == 0 && ftruncate(fd, new.st_size) == 0 &&
               fsync(fd) == 0) {
        return take_fd(&fd);
    }
    fail_errno(err, "%s is partly written", path);
    error_set_hint(err, "the complete new content is in %s, in the same directory", temp->name);
    temp->name[0] = '\0';
    return -1;
}

int temp_file_rename(struct temp_file *temp, const char *name, bool exclusive)
{
    if ((exclusive ? os_rename_exclusive(temp->directory, temp->name, name)
                   : renameat(temp->directory, temp->name, temp->directory, name)) < 0)
        return -1;
    temp->name[0] = '\0';
    return 0;
}

void temp_file_close(struct temp_file *temp)
{
    int sys = errno;

    if (temp->name[0])
        unlinkat(temp->directory, temp->name, 0);
    temp->name[0] = '\0';
    close_fd(&temp->fd);
    errno = sys;
}

int save_file_at(int directory, const char *name, const void *data, size_t size, unsigned flags)
{
    DECLARE_TEMP_FILE(temp);
    struct stat old;

    bool inherits = !(flags & SAVE_PRIVATE) &&
                    fstatat(directory, name, &old, AT_SYMLINK_NOFOLLOW) == 0 &&
                    S_ISREG(old.st_mode);
    if (temp_file_create(&temp, directory, inherits || (flags & SAVE_PRIVATE) ? 0600 : 0666) < 0 ||
        write_all(temp.fd, data, size) < 0)
        return -1;
    bool in_place = inherits && !temp_file_copy_metadata(&temp, name, &old);
    if ((flags & SAVE_DURABLE) && fsync(temp.fd) < 0)
        return -1;
    if (in_place) {
        struct error err;
        AUTO_CLOSE int fd = temp_file_overwrite(&temp, name, name, &err);
        return fd >= 0 ? 0 : fail_with_errno(err.sys ?: EINVAL);
    }
    if (temp_file_rename(&temp, name, false) < 0)
        return -1;
    return inherits && old.st_nlink > 1 ? (int)(old.st_nlink - 1) : 0;
}

int save_file(const char *path, const void *data, size_t size, unsigned flags)
{
    char parent[PATH_MAX];

    if (path_copy(parent, path) < 0)
        return -1;
    path_strip_name(parent);
    AUTO_CLOSE int directory = open(parent, OS_OPEN_DIRECTORY | O_CLOEXEC);
    return directory < 0 ? -1 : save_file_at(directory, path_get_name(path), data, size, flags);
}

int resolve_save_target(char out[PATH_MAX], const char *path)
{
    return realpath(path, out) ? 0 : errno == ENOENT ? path_copy(out, path) : -1;
}
