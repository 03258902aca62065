#include "base/open_nofollow.h"

#include <stdatomic.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/os.h"
#include "base/path.h"

static atomic_bool walk_preferred;

void os_prefer_walk(void)
{
    walk_preferred = true;
}

bool os_walk_is_preferred(void)
{
    return walk_preferred;
}

/* openat() that fails with ELOOP if `name` is a symlink, regardless of `flags`. */
static int open_component(int directory, const char *name, int flags, mode_t mode)
{
    struct stat status;

    AUTO_CLOSE int fd = openat(directory, name, flags | O_NOFOLLOW | O_CLOEXEC, mode);
    /* With O_DIRECTORY, a symlink causes ENOTDIR. */
    if (fd < 0 && errno == ENOTDIR) {
        bool is_link =
            fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode);
        return fail_with_errno(is_link ? ELOOP : ENOTDIR);
    }
    if (fd < 0 || (flags & (O_DIRECTORY | O_NOFOLLOW)))
        return take_fd(&fd);
    /* O_PATH opens the symlink itself, which the caller expects only with O_NOFOLLOW. */
    if (fstat(fd, &status) < 0)
        return -1;
    return S_ISLNK(status.st_mode) ? fail_with_errno(ELOOP) : take_fd(&fd);
}

int os_open_by_walk(const char *path, int flags, mode_t mode)
{
    return os_open_by_walk_at(AT_FDCWD, path, flags, mode);
}

int os_open_by_walk_at(int start, const char *path, int flags, mode_t mode)
{
    char copy[PATH_MAX];

    if (path_copy(copy, path) < 0)
        return -1;
    /* The first component keeps its leading slash, so "/" needs no descriptor. */
    AUTO_CLOSE int directory = -1;
    char *name = copy;
    for (char *slash; (slash = strchr(name + 1, '/')); name = slash + 1) {
        *slash = '\0';
        int next = open_component(start, name, OS_OPEN_DIRECTORY, 0);
        close_fd(&directory);
        if (next < 0)
            return -1;
        start = directory = next;
    }
    return open_component(start, name, flags, mode);
}

int os_open_parent_nofollow(const char *path, int flags)
{
    char parent[PATH_MAX];

    if (path_copy(parent, path) < 0)
        return -1;
    path_strip_name(parent);
    return os_open_nofollow(parent, flags, 0);
}
