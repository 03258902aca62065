/* Finds the path of an open file: see location.h. */
#include "sandbox/supervisor/location.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/os.h"
#include "base/path.h"
#include "sandbox/supervisor/target_process.h"

constexpr int ANCESTOR_COUNT_MAX = 1 << 16;
constexpr int MAPS_SIZE_MAX = 16 << 20;

static const char UNLINKED_SUFFIX[] = " (deleted)";
static const char MEMFD_PREFIX[] = "/memfd:";

bool location_has_entry(int directory, const char *name, int fd)
{
    struct stat entry, file;
    return fstatat(directory, name, &entry, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0 &&
           fstat(fd, &file) == 0 && entry.st_dev == file.st_dev && entry.st_ino == file.st_ino;
}

static long get_mount_id(int fd)
{
    AUTO_BUFFER struct string_buffer content = {};
    char file[32];
    snprintf(file, sizeof file, "fdinfo/%d", fd);
    const char *field = caller_read_field(getpid(), file, "mnt_id:", &content);
    return field ? strtol(field, nullptr, 10) : -1;
}

/* Verifies `location->path`, the kernel's path for `fd`, which names a different file if `fd` is
 * from another mount tree. If the file can't be opened by that path, its deepest ancestor that can
 * must be on the same mount. */
static int verify_path(int fd, struct file_location *location)
{
    const char *path = location->path;
    if (!path_is_normalized(path))
        return set_errno(EACCES);
    AUTO_CLOSE int found = os_open_nofollow(path, OS_OPEN_PATH | O_NOFOLLOW, 0);
    if (found >= 0 && location_has_entry(found, "", fd))
        return 0;

    char ancestor[PATH_MAX];
    for (path_copy(ancestor, path); found < 0 && path_strip_name(ancestor);)
        found = os_open_nofollow(ancestor, OS_OPEN_DIRECTORY, 0);
    long mount_id = get_mount_id(fd);
    if (found < 0 || mount_id < 0 || get_mount_id(found) != mount_id)
        return set_errno(EACCES);

    size_t length = strlen(path), suffix_length = strlen(UNLINKED_SUFFIX);
    if (length > suffix_length && strcmp(path + length - suffix_length, UNLINKED_SUFFIX) == 0)
        *(char *)mempcpy(location->unlinked_path, path, length - suffix_length) = '\0';
    return 0;
}

/* Follows ".." from `directory` to the first directory whose path fits PATH_MAX. */
static int find_by_ancestor(int directory, struct file_location *location)
{
    AUTO_CLOSE int current = fcntl(directory, F_DUPFD_CLOEXEC, 0);
    for (int count = 0; current >= 0 && count < ANCESTOR_COUNT_MAX; count++) {
        if (os_get_fd_path(current, location->path) == 0)
            return verify_path(current, location);
        if (errno != ENAMETOOLONG)
            return -1;
        int parent = openat(current, "..", OS_OPEN_DIRECTORY | O_CLOEXEC);
        close_fd(&current);
        current = parent;
    }
    return -1;
}

/* A regular file has no "..", and /proc/self/maps is the only interface that reports its path
 * at any length. It needs read permission. */
static int find_by_mapping(int fd, struct file_location *location)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    AUTO_CLOSE int readable = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    void *address =
        readable < 0 ? MAP_FAILED : mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, readable, 0);
    if (address == MAP_FAILED)
        return -1;
    AUTO_BUFFER struct string_buffer maps = {};
    buffer_append(&maps, "\n");
    int result = read_file_at(AT_FDCWD, "/proc/self/maps", MAPS_SIZE_MAX, &maps);
    munmap(address, 1);

    char label[32];
    snprintf(label, sizeof label, "\n%08" PRIxPTR "-", (uintptr_t)address);
    char *line = result < 0 ? nullptr : strstr(maps.data, label);
    if (!line)
        return -1;
    line++;
    char *path = strchr(strsep(&line, "\n"), '/');
    char *end = path && strlen(path) >= PATH_MAX ? memrchr(path, '/', PATH_MAX) : nullptr;
    if (!end)
        return -1;
    *end = '\0';
    /* The kernel escapes a newline as \012 but not a backslash, so that text is ambiguous. */
    if (strstr(path, "\\012") || path_copy(location->path, path) < 0)
        return -1;
    return verify_path(fd, location);
}

int location_find(int fd, int parent, struct file_location *location)
{
    location->anonymous = false;
    location->unlinked_path[0] = '\0';
    if (parent >= 0)
        return find_by_ancestor(parent, location);
    struct stat status;
    if (fstat(fd, &status) < 0)
        return -1;
    if (os_get_fd_path(fd, location->path) < 0) {
        if (errno != ENAMETOOLONG)
            return -1;
        if ((S_ISDIR(status.st_mode) && find_by_ancestor(fd, location) == 0) ||
            (S_ISREG(status.st_mode) && find_by_mapping(fd, location) == 0))
            return 0;
        return set_errno(ENAMETOOLONG);
    }
    if (verify_path(fd, location) == 0)
        return 0;
    bool is_memfd = strncmp(location->path, MEMFD_PREFIX, strlen(MEMFD_PREFIX)) == 0;
    bool is_stream = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
    location->anonymous = location->path[0] == '/' ? is_memfd && status.st_nlink == 0 : is_stream;
    return location->anonymous ? 0 : set_errno(EACCES);
}
