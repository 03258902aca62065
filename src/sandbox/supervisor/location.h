/* The path by which the policy applies to an open file. Linux only. */
#pragma once

#include <limits.h>

struct file_location {
    bool anonymous; /* a pipe, socket or memfd, which is in no directory and has no `path` */
    /* Canonical. If the file's own path exceeds PATH_MAX, that of its deepest ancestor that does
     * not; no rule can be deeper. */
    char path[PATH_MAX];
    /* If `path` may end in the kernel's suffix for an unlinked file, the path without it; else "".
     * A name can also end in that text, so the policy must allow both. */
    char unlinked_path[PATH_MAX];
};

/* Finds the location of `fd`. `parent` is a directory that contains the file, or -1. Returns 0, or
 * -1 with errno, which is ENAMETOOLONG if a retry with `parent` may succeed. */
int location_find(int fd, int parent, struct file_location *location);
/* Whether `name` in `directory` is the file of `fd`, without following a final symlink. */
bool location_has_entry(int directory, const char *name, int fd);
