/* The mounts of an instance that the supervisor has a descriptor for. Every other mount is
 * read-only, unless everything is allowed. A descriptor reaches its mount even after the directory
 * has been renamed or covered, as a command's cwd does. Functions return 0, or -1 with errno. */
#pragma once

#include "supervisor/instance/fd_store.h"
#include "supervisor/instance/file_identity.h"

enum mount_state {
    MOUNT_READ_ONLY,
    MOUNT_WRITABLE,
    MOUNT_UNKNOWN,
};

struct mount_entry {
    int fd;
    struct file_identity identity;
    char *path; /* as of the last mount_entry_read_path() */
    enum mount_state state;
    bool is_granted;     /* it should be writable */
    bool allows_devices; /* if so, as on the host */
    bool is_retained;    /* it is not in the plan, but is still attached */
    bool is_cover;       /* it was mounted on a pending revocation */
    bool is_reported;    /* a mutation has been told that it cannot be made read-only */
};

constexpr int MOUNT_COUNT_MAX = 4096;

struct mount_table {
    size_t count;
    struct mount_entry items[MOUNT_COUNT_MAX];
};

/* Takes ownership of `fd`, and stores it as `kind`. Returns nullptr with errno on failure. */
struct mount_entry *mount_table_add(struct mount_table *table, int fd, enum fd_kind kind,
                                    const char *path, enum mount_state state);
/* Adds the mounts that a previous supervisor stored. */
int mount_table_restore(struct mount_table *table);
/* Replaces `entry` with the last one. */
void mount_table_remove(struct mount_table *table, struct mount_entry *entry);
/* Returns nullptr if there is none. */
struct mount_entry *mount_table_find(struct mount_table *table, uint64_t mount_id);
/* Whether any entry is_revocation_pending(). */
bool mount_table_has_pending(const struct mount_table *table);
/* Whether the directory of a retained mount has been renamed, possibly into a root. */
bool mount_table_has_renamed(const struct mount_table *table);

static inline bool is_revocation_pending(const struct mount_entry *entry)
{
    return !entry->is_granted && entry->state != MOUNT_READ_ONLY;
}

/* These two require a worker in the instance's namespaces. */
int mount_entry_read_path(struct mount_entry *entry);
/* Fails with EBUSY if a file is open for writing, and with EINVAL if the mount is detached. */
int mount_entry_set_writable(struct mount_entry *entry, bool is_writable);
