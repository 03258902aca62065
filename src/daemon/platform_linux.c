/* platform.h for Linux with glibc. */
#include "daemon/platform.h"

#include <malloc.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/path.h"

void platform_close_inherited_fds(void)
{
    closefrom(STDERR_FILENO + 1);
}

void platform_configure_allocator(void)
{
    /* By default each thread has its own arena, and the thresholds increase whenever a large block
     * is freed, so the peak memory usage of a request burst would remain resident. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 256 * 1024);
    mallopt(M_TRIM_THRESHOLD, 512 * 1024);
}

void platform_trim_memory(void)
{
    malloc_trim(0);
}

static void watch_components(int fd, const char *path)
{
    char ancestor[PATH_MAX];

    path_copy(ancestor, path);
    do
        inotify_add_watch(fd, ancestor, IN_MOVE_SELF | IN_DELETE_SELF | IN_DONT_FOLLOW);
    while (path_strip_name(ancestor));
}

/* libuv's watches would wake the daemon for every write in /tmp or the home directory. */
int platform_watch_paths(const char *first, const char *second)
{
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (fd >= 0) {
        watch_components(fd, first);
        watch_components(fd, second);
    }
    return fd;
}

int platform_sync_file(int fd)
{
    return fsync(fd);
}

int platform_exchange_files(int from_fd, const char *from, int to_fd, const char *to)
{
    return renameat2(from_fd, from, to_fd, to, RENAME_EXCHANGE);
}
