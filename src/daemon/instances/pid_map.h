/* A supervisor in a container reports the pids of its own PID namespace. Linux only. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"

struct pid_pair {
    pid_t outer, inner; /* in the daemon's namespace, and in the process's own */
};

/* Empty when zero-initialized. */
struct pid_map {
    struct arena arena;
    struct pid_pair *items;
    size_t count;
    bool has_inner_namespace;
};

/* Adds the processes of the instance whose socket is `name`. */
void pid_map_load(struct pid_map *map, const char *name);
/* Returns the daemon's pid for the supervisor's `pid`, or 0 if it has none. */
pid_t pid_map_translate(const struct pid_map *map, pid_t pid);
