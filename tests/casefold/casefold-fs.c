/* casefold-fs MOUNT_POINT: mounts the cwd as a FUSE file system that, like macOS, ignores ASCII
 * letter case and normalizes "e" with a combining acute accent to "é". Names are stored
 * case-folded. Runs in the foreground until it is unmounted. */
#define FUSE_USE_VERSION 31
#include <ctype.h>
#include <dirent.h>
#include <fuse.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"

static int backing_fd;

/* Writes the case-folded form of `path`, relative to `backing_fd`, to `out`. */
static const char *fold_path(char out[PATH_MAX], const char *path)
{
    size_t length = 0;

    for (out[length++] = '.'; *path && length < PATH_MAX - 2; path++) {
        out[length++] = (char)tolower((unsigned char)*path);
        if (out[length - 1] == 'e' && strncmp(path + 1, "\xcc\x81", 2) == 0) {
            out[length - 1] = '\xc3';
            out[length++] = '\xa9';
            path += 2;
        }
    }
    out[length] = '\0';
    return out;
}

#define BACKING_PATH(path) backing_fd, fold_path((char[PATH_MAX]){0}, path)

static int to_fuse_result(ssize_t result)
{
    return result < 0 ? -errno : (int)result;
}

/* Reports one inode number for all equivalent names of a file, and disables caching. */
static void *init_filesystem(struct fuse_conn_info *connection, struct fuse_config *config)
{
    (void)connection;
    config->use_ino = config->hard_remove = 1;
    config->entry_timeout = config->attr_timeout = config->negative_timeout = 0;
    return nullptr;
}

static int get_status(const char *path, struct stat *status, struct fuse_file_info *file)
{
    (void)file;
    return path ? to_fuse_result(fstatat(BACKING_PATH(path), status, AT_SYMLINK_NOFOLLOW))
                : -ENOENT;
}

static int list_directory(const char *path, void *buffer, fuse_fill_dir_t fill, off_t offset,
                          struct fuse_file_info *file, enum fuse_readdir_flags flags)
{
    (void)offset, (void)file, (void)flags;
    int fd = openat(BACKING_PATH(path), O_RDONLY | O_DIRECTORY);
    DIR *directory = fd < 0 ? nullptr : fdopendir(fd);
    if (!directory)
        return -errno;
    for (struct dirent *entry; (entry = readdir(directory));)
        fill(buffer, entry->d_name, &(struct stat){.st_ino = entry->d_ino}, 0, 0);
    return to_fuse_result(closedir(directory));
}

static int create_file(const char *path, mode_t mode, struct fuse_file_info *file)
{
    int fd = openat(BACKING_PATH(path), file->flags, mode);
    file->fh = fd;
    return fd < 0 ? -errno : 0;
}

static int open_file(const char *path, struct fuse_file_info *file)
{
    return create_file(path, 0, file);
}

static int close_file(const char *path, struct fuse_file_info *file)
{
    (void)path;
    return to_fuse_result(close((int)file->fh));
}

static int read_file(const char *path, char *bytes, size_t size, off_t offset,
                     struct fuse_file_info *file)
{
    (void)path;
    return to_fuse_result(pread((int)file->fh, bytes, size, offset));
}

static int write_file(const char *path, const char *bytes, size_t size, off_t offset,
                      struct fuse_file_info *file)
{
    (void)path;
    return to_fuse_result(pwrite((int)file->fh, bytes, size, offset));
}

static int make_directory(const char *path, mode_t mode)
{
    return to_fuse_result(mkdirat(BACKING_PATH(path), mode));
}

static int remove_directory(const char *path)
{
    return to_fuse_result(unlinkat(BACKING_PATH(path), AT_REMOVEDIR));
}

static int remove_file(const char *path)
{
    return to_fuse_result(unlinkat(BACKING_PATH(path), 0));
}

static int rename_entry(const char *from, const char *to, unsigned flags)
{
    return to_fuse_result(renameat2(BACKING_PATH(from), BACKING_PATH(to), flags));
}

static int create_link(const char *from, const char *to)
{
    return to_fuse_result(linkat(BACKING_PATH(from), BACKING_PATH(to), 0));
}

static int change_mode(const char *path, mode_t mode, struct fuse_file_info *file)
{
    (void)file;
    return to_fuse_result(fchmodat(BACKING_PATH(path), mode, 0));
}

static int change_times(const char *path, const struct timespec times[2],
                        struct fuse_file_info *file)
{
    (void)file;
    return to_fuse_result(utimensat(BACKING_PATH(path), times, 0));
}

int main(int argc, char **argv)
{
    static const struct fuse_operations operations = {
        .init = init_filesystem,
        .getattr = get_status,
        .readdir = list_directory,
        .create = create_file,
        .open = open_file,
        .release = close_file,
        .read = read_file,
        .write = write_file,
        .mkdir = make_directory,
        .rmdir = remove_directory,
        .unlink = remove_file,
        .rename = rename_entry,
        .link = create_link,
        .chmod = change_mode,
        .utimens = change_times,
    };

    backing_fd = open(".", O_PATH | O_CLOEXEC);
    if (argc != 2 || backing_fd < 0) {
        fputs("usage: casefold-fs MOUNT_POINT\n", stderr);
        return 2;
    }
    char *arguments[] = {argv[0], "-f", "-s", argv[1], nullptr};
    return fuse_main(COUNT_OF(arguments) - 1, arguments, &operations, nullptr);
}
