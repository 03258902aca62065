/* Detects that a path has started to name another file. While a path consists of directories, only
 * their own renaming is watched, so activity inside them causes no wake-up. A deleted mount point
 * needs no watch, because it changes the instance's mount table. */
#pragma once

#include "base/string_list.h"

/* Set `fd` to -1 and zero the rest before use. */
struct disk_watch {
    int fd; /* inotify */
    struct arena arena;
    int *watches;
    size_t count;
    struct string_list names; /* the symlinks and absent entries whose parents are watched */
    bool needs_polling;       /* an event may be missed */
};

/* Replaces the watched paths with the normalized `paths`. The caller must then check them again. */
void disk_watch_set_paths(struct disk_watch *watch, struct string_list *paths);
/* Consumes the events, and returns whether one may concern a watched path. */
bool disk_watch_read_events(struct disk_watch *watch);
