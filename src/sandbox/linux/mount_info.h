/* Parses /proc/PID/mountinfo. Linux only. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

struct mount_info {
    uint64_t id;
    const char *path;
    bool read_only, no_devices;
};

/* Empty when zero-initialized. */
struct mount_info_list {
    struct arena arena;
    struct mount_info *items;
    size_t count;
};

/* Replaces `list` with the content of the mountinfo file `fd`. Returns 0, or -1 with errno. */
int mount_info_read(int fd, struct mount_info_list *list);
void mount_info_clear(struct mount_info_list *list);
/* Returns nullptr if no mount has `id`. */
const struct mount_info *mount_info_find(const struct mount_info_list *list, uint64_t id);
