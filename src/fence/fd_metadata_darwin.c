#include "fence/fd_metadata.h"

#include <sys/stat.h>

int chmod_path_fd(int fd, mode_t mode)
{
    return fchmod(fd, mode);
}
