/* Measures and empties a workspace's cache directory. Confined commands can write to it, so it may
 * contain arbitrary symlinks, directories without owner permissions, and trees of any depth. */
#pragma once

#include <time.h>

#include "base/string_list.h"

struct disk_usage {
    double bytes;
    bool partial; /* some entries could not be measured */
};

/* Appends the entry names of `directory_fd` to `names`, sorted. Returns -1 with errno on failure.
 */
int list_sorted_names(int directory_fd, struct string_list *names);

/* Opens the cache directory at canonical `path` without following symlinks. If `removing`, first
 * restores its owner permissions. Returns the descriptor, or -1 with errno. */
[[nodiscard]] int cache_open(const char *path, bool removing);
/* Returns the later mtime of the cache directory and of its temp directory. */
time_t cache_get_last_use(int cache_fd);
/* Adds the size of the entry `name` to `usage` and, if `removing`, removes the entry. The temp
 * directory is emptied instead. Files created by a command that starts during the call are kept.
 * Returns -1 with errno on failure. */
int cache_clean_entry(int cache_fd, const char *name, bool removing, struct disk_usage *usage);
