/* Directory iteration. */
#pragma once

#include <dirent.h>

#include "base/cleanup.h"

DEFINE_CLEANUP(DIR *, closedir)
#define AUTO_DIR CLEANUP(closedirp)

/* fdopendir() that closes `fd` on failure. If `fd` is negative, returns NULL and keeps errno. */
DIR *open_directory_stream(int fd);
/* readdir() without "." and "..". After NULL, errno is 0 unless reading failed. */
const struct dirent *read_directory_entry(DIR *stream);
