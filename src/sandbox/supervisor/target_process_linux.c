/* A resolved file is checked later by its path, so only pathless files are checked here. */
#include "sandbox/supervisor/target_process.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/file.h"

constexpr int PATH_FLAGS = O_PATH | O_CLOEXEC;
constexpr int LINKS_MAX = 40;
constexpr int PAGE_SIZE_MIN = 4096;
constexpr int PROC_FILE_MAX = 1 << 20;

int caller_read_memory(pid_t caller, uint64_t address, void *out, size_t size)
{
    struct iovec remote = {(void *)(uintptr_t)address, size};
    ssize_t count = process_vm_readv(caller, &(struct iovec){out, size}, 1, &remote, 1, 0);
    return count == (ssize_t)size ? 0 : set_errno(count < 0 ? errno : EFAULT);
}

int caller_read_string(pid_t caller, uint64_t address, char *out, size_t size)
{
    /* Reads one page at a time, since the page after the string may be unmapped. */
    for (size_t offset = 0, chunk_size; offset < size; offset += chunk_size) {
        chunk_size = PAGE_SIZE_MIN - (address + offset) % PAGE_SIZE_MIN;
        chunk_size = chunk_size < size - offset ? chunk_size : size - offset;
        if (caller_read_memory(caller, address + offset, out + offset, chunk_size) < 0)
            return -1;
        if (memchr(out + offset, '\0', chunk_size))
            return 0;
    }
    return set_errno(ENAMETOOLONG);
}

int caller_open_file(pid_t caller, const char *name, int flags)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/%s", caller, name);
    return open(path, flags | O_CLOEXEC);
}

int caller_open_descriptor(pid_t caller, int fd)
{
    char name[16] = "cwd";
    if (fd != AT_FDCWD)
        snprintf(name, sizeof name, "fd/%d", fd);
    int path_fd = caller_open_file(caller, name, PATH_FLAGS);
    return path_fd < 0 && errno == ENOENT ? set_errno(EBADF) : path_fd;
}

const char *caller_read_field(pid_t caller, const char *file, const char *label,
                              struct string_buffer *content)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/%s", caller, file);
    if (!content->data && read_file_at(AT_FDCWD, path, PROC_FILE_MAX, content) < 0)
        return nullptr;
    size_t length = strlen(label);
    for (const char *line = content->data; (line = strchr(line, '\n'));)
        if (strncmp(++line, label, length) == 0)
            return line + length;
    errno = EPERM;
    return nullptr;
}

int caller_read_rss_limit(pid_t caller, uint64_t *limit)
{
    AUTO_BUFFER struct string_buffer limits = {};
    const char *field = caller_read_field(caller, "limits", "Max resident set", &limits);
    if (!field)
        return -1;
    field += strspn(field, " ");
    field += strcspn(field, " "); /* past the soft limit */
    char *end;
    *limit = strtoull(field, &end, 10);
    if (end == field) /* "unlimited" */
        *limit = UINT64_MAX;
    return 0;
}

struct path_walk {
    pid_t caller;
    int fd;
    char remaining[2 * PATH_MAX];
    int link_count;
};

static int set_walk_fd(struct path_walk *walk, int fd)
{
    close_fd(&walk->fd);
    walk->fd = fd;
    return fd < 0 ? -1 : 0;
}

/* Landlock prevents a command, but not the supervisor, from following the /proc links of a process
 * outside the domain. No rule applies to a pipe or a memfd, so a file without a directory entry
 * must also be open in the caller, under the same `name`. */
static int check_anonymous_file(const struct path_walk *walk, const char *name)
{
    struct stat found, own;
    if (fstat(walk->fd, &found) < 0)
        return -1;
    if (found.st_nlink > 0 && !S_ISFIFO(found.st_mode) && !S_ISSOCK(found.st_mode))
        return 0;
    char path[32 + NAME_MAX];
    bool is_fd = name[0] >= '0' && name[0] <= '9';
    snprintf(path, sizeof path, "/proc/%d/%s%s", walk->caller, is_fd ? "fd/" : "", name);
    bool is_own = stat(path, &own) == 0 && own.st_dev == found.st_dev && own.st_ino == found.st_ino;
    return is_own ? 0 : set_errno(EACCES);
}

/* Follows the symlink `name` in the current directory. In /proc, "self" must resolve to the caller,
 * and only the kernel can follow a link to an open file. */
static int follow_link(struct path_walk *walk, const char *name)
{
    char target[PATH_MAX];
    struct statfs file_system;
    if (++walk->link_count > LINKS_MAX)
        return set_errno(ELOOP);
    ssize_t length = readlinkat(walk->fd, name, target, sizeof target - 1);
    if (length < 0 || fstatfs(walk->fd, &file_system) < 0)
        return -1;

    if (file_system.f_type == PROC_SUPER_MAGIC) {
        bool self = strcmp(name, "self") == 0 || strcmp(name, "thread-self") == 0;
        snprintf(target, sizeof target, "%d", walk->caller);
        if (set_walk_fd(walk, openat(walk->fd, self ? target : name, PATH_FLAGS)) < 0)
            return -1;
        return check_anonymous_file(walk, name);
    }
    size_t remaining_size = strlen(walk->remaining) + 1;
    if (length + remaining_size > sizeof walk->remaining)
        return set_errno(ENAMETOOLONG);
    memmove(walk->remaining + length, walk->remaining, remaining_size);
    memcpy(walk->remaining, target, length);
    return target[0] == '/' ? set_walk_fd(walk, caller_open_file(walk->caller, "root", O_PATH)) : 0;
}

static int resolve_component(struct path_walk *walk, bool follow)
{
    char name[NAME_MAX + 1] = ".";
    const char *start = walk->remaining + strspn(walk->remaining, "/");
    size_t length = strcspn(start, "/");
    if (length > NAME_MAX)
        return set_errno(ENAMETOOLONG);
    if (length > 0)
        *(char *)mempcpy(name, start, length) = '\0';
    memmove(walk->remaining, start + length, strlen(start + length) + 1);

    struct stat status;
    AUTO_CLOSE int next = openat(walk->fd, name, PATH_FLAGS | O_NOFOLLOW);
    if (next < 0 || fstat(next, &status) < 0)
        return -1;
    if (S_ISLNK(status.st_mode) && (follow || walk->remaining[0]))
        return follow_link(walk, name);
    return set_walk_fd(walk, take_fd(&next));
}

int caller_resolve_path(pid_t caller, int start, const char *path, bool follow)
{
    struct open_how how = {.flags = PATH_FLAGS | (follow ? 0 : O_NOFOLLOW),
                           .resolve = RESOLVE_NO_SYMLINKS};
    int fd = (int)syscall(SYS_openat2, start, path, &how, sizeof how);
    if (fd >= 0 || (errno != ELOOP && errno != ENOSYS && errno != EPERM))
        return fd;

    struct path_walk walk = {.caller = caller};
    snprintf(walk.remaining, sizeof walk.remaining, "%s", path);
    walk.fd = path[0] == '/' ? open("/", PATH_FLAGS) : fcntl(start, F_DUPFD_CLOEXEC, 0);
    while (walk.fd >= 0 && walk.remaining[0])
        if (resolve_component(&walk, follow) < 0)
            close_fd(&walk.fd);
    return walk.fd;
}
