#include "base/directory.h"

#include <string.h>

DIR *open_directory_stream(int fd)
{
    DIR *stream = fd < 0 ? nullptr : fdopendir(fd);

    if (!stream)
        close_fd(&fd);
    return stream;
}

const struct dirent *read_directory_entry(DIR *stream)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry || (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0))
            return entry;
    }
}
