/* The mounts that the supervisor controls: see mount_table.h. */
#include "supervisor/instance/mount_table.h"

#include <string.h>
#include <sys/mount.h>

#include "base/os.h"

static struct mount_entry *append_entry(struct mount_table *table, int fd, const char *path,
                                        enum mount_state state)
{
    errno = ENOSPC;
    char *copy = table->count < MOUNT_COUNT_MAX ? strdup(path) : nullptr;
    if (!copy)
        return nullptr;
    table->items[table->count] = (struct mount_entry){fd, identify_fd(fd), copy, .state = state};
    return &table->items[table->count++];
}

struct mount_entry *mount_table_add(struct mount_table *table, int fd, enum fd_kind kind,
                                    const char *path, enum mount_state state)
{
    struct mount_entry *entry = fd < 0 ? nullptr : append_entry(table, fd, path, state);
    if (entry)
        fd_store_put(fd, kind);
    else
        close_fd(&fd);
    return entry;
}

int mount_table_restore(struct mount_table *table)
{
    for (int fd = 0; fd < fd_store_get_limit(); fd++) {
        enum fd_kind kind = fd_store_get_kind(fd);
        bool may_be_writable = kind == FD_CLONED_MOUNT || kind == FD_EXISTING_MOUNT;
        if ((may_be_writable || kind == FD_MASK_MOUNT || kind == FD_PIN_MOUNT) &&
            !append_entry(table, fd, "/", may_be_writable ? MOUNT_UNKNOWN : MOUNT_READ_ONLY))
            return -1;
    }
    return 0;
}

void mount_table_remove(struct mount_table *table, struct mount_entry *entry)
{
    fd_store_close(entry->fd);
    free(entry->path);
    *entry = table->items[--table->count];
}

struct mount_entry *mount_table_find(struct mount_table *table, uint64_t mount_id)
{
    for (size_t i = 0; mount_id && i < table->count; i++)
        if (table->items[i].identity.mount_id == mount_id)
            return &table->items[i];
    return nullptr;
}

bool mount_table_has_pending(const struct mount_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        if (is_revocation_pending(&table->items[i]))
            return true;
    return false;
}

bool mount_table_has_renamed(const struct mount_table *table)
{
    char path[PATH_MAX];
    for (const struct mount_entry *entry = table->items; entry < table->items + table->count;
         entry++)
        if (entry->is_retained && os_get_fd_path(entry->fd, path) == 0 &&
            strcmp(path, entry->path) != 0)
            return true;
    return false;
}

int mount_entry_read_path(struct mount_entry *entry)
{
    char path[PATH_MAX];
    /* No grant names "/" for another directory, so that path makes the mount read-only. */
    char *copy = strdup(os_get_fd_path(entry->fd, path) == 0 ? path : "/");
    if (!copy)
        return -1;
    free(entry->path);
    entry->path = copy;
    entry->identity.is_deleted = identify_fd(entry->fd).is_deleted;
    return 0;
}

int mount_entry_set_writable(struct mount_entry *entry, bool is_writable)
{
    enum mount_state state = is_writable ? MOUNT_WRITABLE : MOUNT_READ_ONLY;
    struct mount_attr attributes = {.attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV};
    if (is_writable)
        attributes = (struct mount_attr){
            .attr_clr = MOUNT_ATTR_RDONLY | (entry->allows_devices ? MOUNT_ATTR_NODEV : 0)};
    if (entry->state != state &&
        mount_setattr(entry->fd, "", AT_EMPTY_PATH, &attributes, sizeof attributes) < 0)
        return -1;
    entry->state = state;
    entry->is_reported = false;
    return 0;
}
