/* Inspects an instance whose supervisor does not respond, or is gone because the daemon was killed
 * too. Its commands keep their mounts. Linux only. */
#pragma once

#include "base/arena.h"
#include "daemon/instances/instances.h"

/* Empty when zero-initialized. */
struct holder_list {
    struct arena arena;
    struct holder *items;
    size_t count;
};

/* Copies the strings. */
void holder_list_add(struct holder_list *list, struct holder holder);

struct orphan_query {
    const char *name; /* of the instance's socket */
    const char *reason;
    const struct string_list *paths;
    bool narrows; /* false if `paths` has only the primary, whose commands then miss the change */
};

/* Appends the instance's processes if they can write one of the paths. Returns 1 if it has any
 * process, 0 if it has none, or -1. */
int find_unreached_processes(const struct orphan_query *query, struct holder_list *holders);
/* Removes the socket `name`, which has no listener, unless its instance still has a process.
 * Returns whether it is gone. */
bool remove_orphaned_socket(const char *name);
