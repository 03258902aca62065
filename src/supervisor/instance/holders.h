/* Finds the processes of an instance whose cwd, descriptors or mappings refer to a path. A process
 * can hide a descriptor from this scan, for example by sending it to its own socket. */
#pragma once

#include "base/string_buffer.h"
#include "base/string_list.h"
#include "policy/grants.h"
#include "supervisor/instance/mount_table.h"

/* Returns a process in the namespace, 0 if there is none, or -1 with errno. */
pid_t find_any_process(int mount_namespace);
/* Whether a process has its cwd or a descriptor on `entry` or a mount below it. True if that is
 * unknown. */
bool is_mount_in_use(int mount_namespace, struct mount_table *table,
                     const struct mount_entry *entry);
/* Sets `is_bypassed[i]` if a process has its cwd or a descriptor inside one of `denies` on the
 * mount `table->items[i]`. Returns 0, or -1 with errno. */
int find_bypassed_mounts(int mount_namespace, struct mount_table *table,
                         const struct grant_list *denies, bool is_bypassed[MOUNT_COUNT_MAX]);

/* Appends every process in the namespace to `holders`, the data of a MESSAGE_APPLIED. */
void holders_append_all(struct string_buffer *holders, int mount_namespace,
                        enum unreached_kind kind, const char *path, const char *reason);

struct holder_query {
    int mount_namespace;
    struct mount_table *table;
    const struct grants *grants;
    const struct string_list *narrowed_paths;
    /* A narrowed path that a supervised rename has moved files into, or nullptr. */
    const char *rename_destination;
};

/* Appends the processes that can still write a narrowed path, or that prevent a revocation. */
void holders_find(const struct holder_query *query, struct string_buffer *holders);
