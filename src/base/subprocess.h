/* posix_spawn() with redirected standard streams. */
#pragma once

#include <sys/types.h>

constexpr int SPAWN_INHERIT = -1;
constexpr int SPAWN_DEV_NULL = -2;

/* Starts the executable at argv[0]. `streams` has its stdin, stdout and stderr, each a descriptor
 * or a SPAWN_ constant. Returns the pid, or -1 with errno. */
pid_t spawn_process(char *const argv[], char *const envp[], const int streams[3]);
