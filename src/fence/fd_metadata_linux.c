/* On Linux, fchmod() rejects an O_PATH descriptor. */
#include "fence/fd_metadata.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/syscalls_linux.h"

int chmod_path_fd(int fd, mode_t mode)
{
    return (int)syscall(NR_FCHMODAT2, fd, "", mode, AT_EMPTY_PATH);
}
