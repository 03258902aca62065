#include "base/file.h"

#include <string.h>
#include <sys/file.h>
#include <sys/random.h>

#include "base/directory.h"
#include "base/os.h"
#include "base/path.h"

int read_all(int fd, size_t limit, struct string_buffer *out)
{
    for (size_t start = out->length;;) {
        char *end = buffer_reserve(out, out->capacity - out->length > 1 ? 1 : 4000);
        if (!end)
            return fail_with_errno(ENOMEM);
        ssize_t size = read(fd, end, out->capacity - out->length - 1);
        if (size < 0 && errno == EINTR)
            continue;
        if (size <= 0)
            return (int)size;
        end[size] = '\0';
        out->length += size;
        if (out->length - start > limit)
            return fail_with_errno(EFBIG);
    }
}

int read_file_at(int directory, const char *path, size_t limit, struct string_buffer *out)
{
    struct stat status;

    AUTO_CLOSE int fd = openat(directory, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0)
        return -1;
    if (!S_ISREG(status.st_mode) || (uintmax_t)status.st_size > limit)
        return fail_with_errno(S_ISREG(status.st_mode) ? EFBIG : EINVAL);
    buffer_reserve(out, status.st_size + 1);
    return read_all(fd, limit, out);
}

int write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)data + done, size - done);
        if (written < 0 && errno != EINTR)
            return -1;
        done += written < 0 ? 0 : written;
    }
    return 0;
}

int make_directories(const char *path, mode_t mode)
{
    char prefix[PATH_MAX];

    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return 0;
    if (errno != ENOENT || !*path || path_copy(prefix, path) < 0)
        return -1;
    for (char *slash = prefix; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(prefix, mode) < 0 && errno != EEXIST)
            return -1;
    }
    return mkdir(path, mode) == 0 || errno == EEXIST ? 0 : -1;
}

static int remove_entry(int directory, const char *name, dev_t device, int depth)
{
    struct stat status;

    /* Tries rmdir before recursing, since it fails with EBUSY for any mount point. */
    if (unlinkat(directory, name, 0) == 0)
        return 0;
    int unlink_errno = errno;
    if (unlinkat(directory, name, AT_REMOVEDIR) == 0)
        return 0;
    if (errno != ENOTEMPTY && errno != EEXIST)
        return fail_with_errno(errno == ENOTDIR ? unlink_errno : errno);

    int fd = openat(directory, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    AUTO_DIR DIR *stream = open_directory_stream(fd);
    if (fd < 0 || !stream || fstat(fd, &status) < 0)
        return -1;
    if (depth >= TREE_DEPTH_MAX || (depth > 0 && status.st_dev != device))
        return fail_with_errno(depth >= TREE_DEPTH_MAX ? ELOOP : EXDEV);

    for (const struct dirent *entry; (entry = read_directory_entry(stream));)
        if (remove_entry(fd, entry->d_name, status.st_dev, depth + 1) < 0 && errno != ENOENT)
            return -1;
    return unlinkat(directory, name, AT_REMOVEDIR);
}

int remove_tree_at(int directory, const char *name)
{
    return remove_entry(directory, name, 0, 0);
}

int reserve_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC) < 0)
            return -1;
    return 0;
}

int generate_random_hex(char *out, size_t size)
{
    unsigned char bytes[64];

    if (size - 1 > sizeof(bytes) || getentropy(bytes, size - 1) < 0)
        return -1;
    for (size_t i = 0; i < size - 1; i++)
        out[i] = "0123456789abcdef"[bytes[i] & 15];
    out[size - 1] = '\0';
    return 0;
}

int64_t get_monotonic_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int lock_file_until(int fd, int64_t deadline)
{
    constexpr int RETRY_INTERVAL_US = 500;

    while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK || get_monotonic_ms() > deadline)
            return -1;
        usleep(RETRY_INTERVAL_US);
    }
    return 0;
}

uint64_t hash_file_status(const struct stat *status)
{
    struct timespec modified = os_get_mtime(status), changed = os_get_ctime(status);
    const uint64_t parts[] = {status->st_dev,   status->st_ino, status->st_size, modified.tv_sec,
                              modified.tv_nsec, changed.tv_sec, changed.tv_nsec};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        hash = (hash ^ parts[i]) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return hash ?: 1;
}
