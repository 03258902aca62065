/* Every source and target is a descriptor that was opened without following symlinks, so replacing
 * a path component cannot redirect a mount. */
#include "supervisor/instance/mount_creation.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <sys/sendfile.h>

#include "base/file.h"
#include "base/os.h"
#include "base/path.h"
#include "sandbox/linux/namespaces.h"

constexpr int NAME_SIZE = 40;

static int clone_host_tree(const struct mount_context *context, const char *path)
{
    if (setns(context->source_namespace, CLONE_NEWNS) < 0)
        return -1;
    AUTO_CLOSE int source =
        change_root(context->source_root) < 0 ? -1 : os_open_nofollow(path, OS_OPEN_PATH, 0);
    AUTO_CLOSE int tree = source < 0 ? -1 : tree_clone_read_only(source);
    int saved_errno = errno;
    if (setns(context->fds->mount_namespace, CLONE_NEWNS) < 0)
        _exit(1);
    errno = saved_errno;
    return take_fd(&tree);
}

/* Stores `tree` first, so that a replacement supervisor knows every attached mount. */
static int attach_entry(const struct mount_context *context, int tree, enum fd_kind kind,
                        const char *path, int target)
{
    struct mount_entry *entry = mount_table_add(context->table, tree, kind, path, MOUNT_READ_ONLY);
    if (!entry)
        return -1;
    if (tree_attach(tree, target) == 0)
        return 0;
    mount_table_remove(context->table, entry);
    return -1;
}

int mount_host_tree(const struct mount_context *context, const char *path, int target)
{
    return attach_entry(context, clone_host_tree(context, path), FD_CLONED_MOUNT, path, target);
}

int ensure_host_tree(const struct mount_context *context, const char *path)
{
    struct file_identity expected = identify_path(context->fds->host_root, path);
    if (!expected.mode)
        return -1;

    /* The host has mounted a file system on an ancestor, which the instance then needs too. */
    char ancestor[PATH_MAX];
    AUTO_CLOSE int target = os_open_nofollow(path, OS_OPEN_PATH, 0);
    for (path_copy(ancestor, path); target < 0 && errno == ENOENT && path_strip_name(ancestor);) {
        AUTO_CLOSE int outer = os_open_nofollow(ancestor, OS_OPEN_DIRECTORY, 0);
        if (outer < 0)
            continue;
        if (!ancestor[1] ||
            is_same_file(identify_fd(outer), identify_path(context->fds->host_root, ancestor)))
            return fail_with_errno(ENOENT);
        if (mount_host_tree(context, ancestor, outer) < 0 ||
            (target = os_open_nofollow(path, OS_OPEN_PATH, 0)) < 0)
            return -1;
    }
    if (target < 0)
        return -1;

    struct file_identity actual = identify_fd(target);
    if (!actual.is_mount_root || !is_same_file(actual, expected))
        return mount_host_tree(context, path, target);
    /* Changing an existing mount also reaches the commands whose cwd is on it. */
    return mount_table_find(context->table, actual.mount_id) ||
                   mount_table_add(context->table, take_fd(&target), FD_EXISTING_MOUNT, path,
                                   MOUNT_UNKNOWN)
               ? 0
               : -1;
}

/* A file can be bind-mounted only from an attached file system. */
static int clone_file_copy(const struct mount_context *context, const char *path)
{
    char name[NAME_SIZE];
    AUTO_CLOSE int original = os_open_nofollow(path, O_RDONLY | O_NONBLOCK, 0);
    if (original < 0 || generate_random_hex(name, sizeof name) < 0)
        return -1;
    AUTO_CLOSE int copy =
        openat(context->fds->hidden_directory, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ssize_t sent = -1;
    while (copy >= 0 && (sent = sendfile(copy, original, nullptr, INT_MAX)) > 0)
        continue;
    return sent < 0 ? -1 : tree_clone_read_only(copy);
}

int mount_mask(const struct mount_context *context, const struct plan_item *item, int target)
{
    int tree = item->kind == PLAN_COPIED_FILE ? clone_file_copy(context, item->path)
                                              : clone_host_tree(context, "/dev/null");
    return attach_entry(context, tree, FD_MASK_MOUNT, item->path, target);
}

static char *format_pin_name(char name[NAME_SIZE], struct file_identity identity)
{
    snprintf(name, NAME_SIZE, "%" PRIx64 "-%" PRIx64, identity.device, identity.inode);
    return name;
}

int ensure_pin(const struct mount_context *context, const char *path)
{
    struct file_identity expected = identify_path(context->fds->host_root, path);
    for (size_t i = 0; i < context->table->count; i++) {
        const struct mount_entry *entry = &context->table->items[i];
        if (fd_store_get_kind(entry->fd) == FD_PIN_MOUNT && is_same_file(entry->identity, expected))
            return 0;
    }

    /* The lower mount only makes the directory reachable, and the upper one pins it. */
    char name[NAME_SIZE];
    int hidden = context->fds->hidden_directory;
    AUTO_CLOSE int lower = clone_host_tree(context, path);
    if (lower < 0 ||
        (mkdirat(hidden, format_pin_name(name, identify_fd(lower)), 0700) < 0 && errno != EEXIST))
        return -1;
    AUTO_CLOSE int target = openat(hidden, name, OS_OPEN_DIRECTORY | O_CLOEXEC);
    if (target < 0 || tree_attach(lower, target) < 0)
        return -1;
    AUTO_CLOSE int upper = tree_clone_read_only(lower);
    if (upper < 0 || tree_attach(upper, lower) < 0)
        return -1;
    return mount_table_add(context->table, take_fd(&lower), FD_PIN_MOUNT, path, MOUNT_READ_ONLY)
               ? 0
               : -1;
}

int detach_mount(const struct mount_entry *entry)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", entry->fd);
    return umount2(link, MNT_DETACH);
}

void remove_pin(const struct mount_context *context, struct mount_entry *entry)
{
    char name[NAME_SIZE];
    while (detach_mount(entry) == 0)
        continue;
    unlinkat(context->fds->hidden_directory, format_pin_name(name, entry->identity), AT_REMOVEDIR);
    mount_table_remove(context->table, entry);
}
