/* Metadata changes through a descriptor that was opened with OS_OPEN_PATH. */
#pragma once

#include <sys/types.h>

/* Returns 0, or -1 with errno, which includes a kernel that lacks the system call. */
int chmod_path_fd(int fd, mode_t mode);
