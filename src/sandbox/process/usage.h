/* Detects the processes that use a workspace's cache directory, by inspecting the process table. */
#pragma once

#include <sys/types.h>

/* Returns the pid of a process that uses canonical `directory`, 0 if none, or -1 with errno. */
pid_t usage_find_process(const char *directory);
