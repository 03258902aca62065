/* Creates mounts in an instance. Each new mount is read-only. These functions require a worker in
 * the instance's namespaces, and return 0, or -1 with errno. */
#pragma once

#include "sandbox/linux/mount_info.h"
#include "supervisor/instance/mount_plan.h"
#include "supervisor/instance/mount_table.h"
#include "supervisor/instance/namespace_setup.h"

struct mount_context {
    const struct instance_fds *fds;
    struct mount_table *table;
    /* A new copy of the host's namespace. It has the file systems that were mounted after the
     * instance started, and none of the instance's mounts. */
    int source_namespace;
    int source_root; /* the supervisor's root directory in it, which may be a chroot */
};

/* Mounts the host's tree at `path` on `target`. */
int mount_host_tree(const struct mount_context *context, const char *path, int target);
/* Makes the instance's `path` the root of a mount in the table that shows the host's file. */
int ensure_host_tree(const struct mount_context *context, const char *path);
/* Mounts /dev/null or a user-owned copy on `target`, which is the file of `item`. */
int mount_mask(const struct mount_context *context, const struct plan_item *item, int target);

/* A directory that is a mount point anywhere in a namespace cannot be renamed or removed. A pin is
 * such a mount below the hidden directory, so that it adds no boundary for rename(). */
int ensure_pin(const struct mount_context *context, const char *path);
void remove_pin(const struct mount_context *context, struct mount_entry *entry);
/* Detaches the topmost mount on the root of `entry`. */
int detach_mount(const struct mount_entry *entry);
