/* Reads kernel parameters. Linux only. */
#pragma once

#include <fcntl.h>

#include "base/cleanup.h"

/* Returns the integer in the /proc/sys file `path`, or 0 if the kernel lacks that parameter. */
static inline int read_sysctl(const char *path)
{
    char text[16] = "";
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? (int)strtol(text, nullptr, 10) : 0;
}
