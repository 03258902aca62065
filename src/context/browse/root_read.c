/* Bounded reads of regular files inside a root. */
#include "context/browse/root_read.h"

#include "base/os.h"
#include "base/path.h"

int resolve_in_root(char out[PATH_MAX], const char *root, const char *path)
{
    if (path_resolve(out, path, true) < 0)
        return -1;
    if (path_is_within(out, root))
        return 0;
    errno = EXDEV;
    return -1;
}

int open_regular_file(const char *path, struct stat *status)
{
    if (lstat(path, status) < 0)
        return -1;
    if (S_ISREG(status->st_mode)) {
        AUTO_CLOSE int fd = os_open_nofollow(path, O_RDONLY | O_NONBLOCK | O_NOCTTY, 0);
        if (fd < 0 || fstat(fd, status) < 0)
            return -1;
        if (S_ISREG(status->st_mode))
            return take_fd(&fd);
    }
    errno = EINVAL;
    return -1;
}

int open_in_root(const char *root, const char *directory, const char *name, struct stat *status)
{
    char path[PATH_MAX], target[PATH_MAX];
    if (path_join(path, directory, name) < 0 || resolve_in_root(target, root, path) < 0)
        return -1;
    return open_regular_file(target, status);
}

int read_range(int fd, uint64_t offset, size_t length, struct string_buffer *out)
{
    char *output = buffer_reserve(out, length);
    if (!output) {
        errno = ENOMEM;
        return -1;
    }
    size_t total = 0;
    for (ssize_t count = -1; count != 0 && total < length;) {
        count = pread(fd, output + total, length - total, (off_t)(offset + total));
        if (count > 0)
            total += count;
        else if (count < 0 && errno != EINTR)
            return -1;
    }
    output[total] = '\0';
    out->length += total;
    return 0;
}
