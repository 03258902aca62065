/* Identifies a file and its mount from the kernel's caches, so a hung file system cannot block. */
#pragma once

#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>

/* All zero for a file that cannot be found. */
struct file_identity {
    uint64_t mount_id, device, inode;
    mode_t mode;
    bool is_mount_root, is_deleted;
};

/* `path` is relative to `directory`, and may be empty. `flags` may be AT_SYMLINK_NOFOLLOW. */
static inline struct file_identity read_identity(int directory, const char *path, int flags)
{
    struct statx status;
    if (statx(directory, path, flags | AT_EMPTY_PATH | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC,
              STATX_TYPE | STATX_NLINK | STATX_INO | STATX_MNT_ID, &status) < 0)
        return (struct file_identity){};
    return (struct file_identity){
        .mount_id = status.stx_mnt_id,
        .device = (uint64_t)status.stx_dev_major << 32 | status.stx_dev_minor,
        .inode = status.stx_ino,
        .mode = status.stx_mode,
        .is_mount_root = status.stx_attributes & STATX_ATTR_MOUNT_ROOT,
        .is_deleted = status.stx_nlink == 0,
    };
}

static inline struct file_identity identify_fd(int fd)
{
    return read_identity(fd, "", 0);
}

/* `path` is absolute, and `root` is the root directory of any mount namespace. */
static inline struct file_identity identify_path(int root, const char *path)
{
    return read_identity(root, path + 1, AT_SYMLINK_NOFOLLOW);
}

static inline bool is_same_file(struct file_identity a, struct file_identity b)
{
    return a.mode && a.device == b.device && a.inode == b.inode;
}
