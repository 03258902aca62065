/* Platform-specific file operations.
 * Functions return a descriptor or 0, or -1 with errno. Descriptors are close-on-exec. */
#pragma once

#include <fcntl.h>
#include <limits.h>
#include <stddef.h>
#include <sys/stat.h>
#include <time.h>

/* open(2) flags for a descriptor without I/O access, and for the directory argument of openat(). */
extern const int OS_OPEN_PATH;
extern const int OS_OPEN_DIRECTORY;
/* Every flag that open(2) defines. It ignores other bits. */
extern const int OS_OPEN_KNOWN_FLAGS;

/* Opens normalized `path`. Fails with ELOOP if any component is a symlink. Async-signal-safe. */
[[nodiscard]] int os_open_nofollow(const char *path, int flags, mode_t mode);
/* os_open_nofollow() that fails with EAGAIN unless the dentry cache resolves `path`, so it cannot
 * block on a file system. With `follow`, symlinks are followed. */
[[nodiscard]] int os_open_cached(const char *path, int flags, bool follow);
/* Calls stat() on each path in another process or thread, so that a hung mount cannot block the
 * caller. Returns `count`, the index of the first path that timed out, or -1. */
long os_probe_paths(char *const paths[], size_t count, int timeout_ms);

/* realpath(), which on macOS also resolves firmlinks. */
char *os_resolve_path(const char *path, char out[PATH_MAX]);
/* Gets the current path of `fd`. */
int os_get_fd_path(int fd, char out[PATH_MAX]);
/* Gets the path of the running executable, or of its launcher if one is installed. */
int os_get_executable_path(char out[PATH_MAX]);
/* renameat(2) within one directory that fails with EEXIST if `to` exists. */
int os_rename_exclusive(int directory, const char *from, const char *to);
/* Copies the ACL and extended attributes. Only a security label may be omitted without an error. */
int os_copy_attributes(int from, int to);
/* False if the uid or gid in `status` may be a placeholder for one that the caller's user namespace
 * does not map. Such an id can be neither compared nor assigned. */
bool os_owner_is_mapped(const struct stat *status);
struct timespec os_get_mtime(const struct stat *status);
struct timespec os_get_ctime(const struct stat *status);

constexpr int FILE_ID_SIZE = 64;
/* Formats an ID that a rename preserves: the inode number and the birth time of `path`, or the
 * device number if it has no birth time. Does not follow a final symlink. */
int file_id_format(const char *path, char out[FILE_ID_SIZE]);

/* Paths for the policy. Each list is canonical and NULL-terminated. */

/* Harmless devices and terminals; a directory matches the devices in it. */
extern const char *const OS_DEVICES[];
/* The sockets of the name and log services, or their directories. */
extern const char *const OS_SERVICE_SOCKETS[];
/* The temp directories that all of a user's programs share. */
const char *const *os_get_shared_temp_directories(void);
/* The desktop's command that opens a directory. */
extern const char OS_REVEAL_COMMAND[];
