/* platform.h for macOS. */
#include "daemon/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc/malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "base/fd_limit_darwin.h"

void platform_close_inherited_fds(void)
{
    for (int fd = get_fd_upper_bound() - 1; fd > STDERR_FILENO; fd--)
        close(fd);
}

/* The macOS allocator has no equivalent settings. */
void platform_configure_allocator(void)
{
}

void platform_trim_memory(void)
{
    malloc_zone_pressure_relief(nullptr, 0);
}

int platform_watch_paths(const char *, const char *)
{
    return -1;
}

/* fsync() does not flush the drive's cache. Some file systems do not support F_FULLFSYNC. */
int platform_sync_file(int fd)
{
    if (fcntl(fd, F_FULLFSYNC) == 0)
        return 0;
    return errno == ENOTSUP || errno == ENOTTY || errno == EINVAL ? fsync(fd) : -1;
}

int platform_exchange_files(int from_fd, const char *from, int to_fd, const char *to)
{
    return renameatx_np(from_fd, from, to_fd, to, RENAME_SWAP);
}
