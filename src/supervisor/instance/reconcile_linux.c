/* One rule decides each mount: it is writable if its current path is granted, and still names its
 * directory on the host. Mounts become writable last, after every deny below them is in place. */
#include "supervisor/instance/reconcile.h"

#include <string.h>

#include "base/open_nofollow.h"
#include "base/os.h"
#include "base/path.h"
#include "sandbox/linux/namespaces.h"
#include "sandbox/mount_check.h"
#include "sandbox/process/worker.h"
#include "supervisor/instance/holders.h"

/* Revoked mounts are kept, so that adding the root again also reaches a cwd inside it. */
constexpr int REVOKED_MOUNTS_MAX = 64;

struct pass {
    struct reconciliation *input;
    struct mount_context context;
    struct error *err;
    bool has_failed;
};

/* A path that has just disappeared or changed is not an error, because mount_plan_record() or the
 * watch causes another pass. */
static void check_result(struct pass *pass, int result, const char *action, const char *path)
{
    if (result == 0 || pass->has_failed || errno == ENOENT || errno == ENOTDIR || errno == ELOOP)
        return;
    pass->has_failed = true;
    fail_unavailable_errno(pass->err, "cannot %s %s", action, path);
}

static bool is_tree(const struct mount_entry *entry)
{
    enum fd_kind kind = fd_store_get_kind(entry->fd);
    return kind == FD_CLONED_MOUNT || kind == FD_EXISTING_MOUNT;
}

static bool is_visible(const struct pass *pass, const struct mount_entry *entry)
{
    return identify_path(pass->input->fds->root, entry->path).mount_id == entry->identity.mount_id;
}

static void update_grant(const struct pass *pass, struct mount_entry *entry)
{
    const struct reconciliation *input = pass->input;
    entry->is_granted = false;
    if (!input->grants || !is_tree(entry) || !grants_allow_write(input->grants, entry->path))
        return;
    struct file_identity host = identify_path(input->fds->host_root, entry->path);
    const struct mount_info *mount = mount_info_find(input->host_mounts, host.mount_id);
    entry->is_granted = is_same_file(host, entry->identity) && mount && !mount->read_only;
    entry->allows_devices = mount && !mount->no_devices;
}

/* Makes each mount that is not granted read-only, and forgets those that the kernel has detached.
 */
static void revoke_mounts(struct pass *pass)
{
    struct mount_table *table = pass->input->table;
    for (size_t i = table->count; i-- > 0;) {
        struct mount_entry *entry = &table->items[i];
        if (fd_store_get_kind(entry->fd) == FD_PIN_MOUNT)
            continue;
        check_result(pass, mount_entry_read_path(entry), "resolve", entry->path);
        update_grant(pass, entry);
        if (entry->is_granted)
            continue;
        int result = mount_entry_set_writable(entry, false);
        if (result < 0 ? errno == EINVAL : entry->identity.is_deleted || !entry->path[1])
            mount_table_remove(table, entry);
        else if (result < 0 && errno != EBUSY)
            check_result(pass, result, "revoke", entry->path);
    }
}

static bool is_planned(const struct pass *pass, const struct mount_entry *entry)
{
    const struct reconciliation *input = pass->input;
    bool is_pin = fd_store_get_kind(entry->fd) == FD_PIN_MOUNT;
    for (size_t i = 0; i < input->plan->count; i++) {
        const struct plan_item *item = &input->plan->items[i];
        if ((item->kind == PLAN_PIN) == is_pin &&
            (is_pin
                 ? is_same_file(entry->identity, identify_path(input->fds->host_root, item->path))
                 : strcmp(item->path, entry->path) == 0))
            return true;
    }
    return false;
}

/* Whether another mount has the path of `entry`, and so may be above or below it. */
static bool has_duplicate(const struct mount_table *table, const struct mount_entry *entry,
                          bool only_writable)
{
    for (const struct mount_entry *other = table->items; other < table->items + table->count;
         other++)
        if (other != entry && is_tree(other) && strcmp(other->path, entry->path) == 0 &&
            (!only_writable || other->state != MOUNT_READ_ONLY))
            return true;
    return false;
}

/* A detached mount could no longer be revoked, and a cwd on it would have no path. */
static bool try_detach(const struct pass *pass, struct mount_entry *entry)
{
    struct mount_table *table = pass->input->table;
    for (size_t i = 0; i < table->count; i++)
        if (table->items[i].state != MOUNT_READ_ONLY &&
            path_is_below(table->items[i].path, entry->path))
            return false;
    return (is_visible(pass, entry) || !has_duplicate(table, entry, false)) &&
           !is_mount_in_use(pass->input->fds->mount_namespace, table, entry) &&
           mount_entry_set_writable(entry, false) == 0 && detach_mount(entry) == 0;
}

/* A mount point in a writable directory cannot be renamed or removed, even if it is covered. */
static bool should_detach(const struct reconciliation *input, const struct mount_entry *entry)
{
    if (entry->is_granted)
        return true;
    return !has_duplicate(input->table, entry, true) &&
           (entry->is_cover || input->table->count > input->plan->count + REVOKED_MOUNTS_MAX);
}

static void remove_unplanned_mounts(struct pass *pass)
{
    struct reconciliation *input = pass->input;
    /* Detaching a mount can uncover another. */
    for (size_t previous_count = SIZE_MAX; input->table->count < previous_count;) {
        previous_count = input->table->count;
        input->has_leftovers = false;
        for (size_t i = input->table->count; i-- > 0;) {
            struct mount_entry *entry = &input->table->items[i];
            enum fd_kind kind = fd_store_get_kind(entry->fd);
            entry->is_retained =
                (kind == FD_PIN_MOUNT || kind == FD_CLONED_MOUNT) && !is_planned(pass, entry);
            if (!entry->is_retained)
                continue;
            if (kind == FD_PIN_MOUNT)
                remove_pin(&pass->context, entry);
            else if (should_detach(input, entry) && try_detach(pass, entry))
                mount_table_remove(input->table, entry);
            else
                input->has_leftovers |= entry->is_granted;
        }
    }
}

static int ensure_mask(struct pass *pass, const struct plan_item *item)
{
    AUTO_CLOSE int target = os_open_nofollow(item->path, OS_OPEN_PATH, 0);
    if (target < 0)
        return -1;
    const struct mount_entry *entry =
        mount_table_find(pass->input->table, identify_fd(target).mount_id);
    return entry && !is_tree(entry) ? 0 : mount_mask(&pass->context, item, target);
}

static void create_planned_mounts(struct pass *pass)
{
    const struct mount_plan *plan = pass->input->plan;
    for (const struct plan_item *item = plan->items; item < plan->items + plan->count; item++) {
        int result = item->kind == PLAN_PIN        ? ensure_pin(&pass->context, item->path)
                     : item->kind <= PLAN_SUBMOUNT ? ensure_host_tree(&pass->context, item->path)
                                                   : ensure_mask(pass, item);
        if (result < 0 && !(is_optional(item) && errno == EACCES))
            check_result(pass, result, "mount", item->path);
    }
}

/* A command's cwd may be on a mount that another covers, and so bypass the denies on that one. */
static void apply_denies_to_covered_mount(struct pass *pass, const struct mount_entry *entry)
{
    const struct mount_plan *plan = pass->input->plan;
    for (const struct plan_item *item = plan->items; item < plan->items + plan->count; item++) {
        if ((item->kind != PLAN_DENY && item->kind != PLAN_MASKED_FILE) ||
            !path_is_below(item->path, entry->path))
            continue;
        AUTO_CLOSE int target =
            os_open_by_walk_at(entry->fd, item->path + strlen(entry->path) + 1, OS_OPEN_PATH, 0);
        int result = target < 0 ? -1 : 0;
        if (target >= 0 && identify_fd(target).mount_id == entry->identity.mount_id)
            result = item->kind == PLAN_DENY ? mount_host_tree(&pass->context, item->path, target)
                                             : mount_mask(&pass->context, item, target);
        check_result(pass, result, "mount", item->path);
    }
}

/* Mounts a read-only copy on `entry`, if lookups still reach it. */
static void cover_mount(struct pass *pass, const struct mount_entry *entry)
{
    struct mount_table *table = pass->input->table;
    if (!is_visible(pass, entry))
        return;
    int result = mount_host_tree(&pass->context, entry->path, entry->fd);
    if (result == 0)
        table->items[table->count - 1].is_cover = true;
    check_result(pass, result, "cover", entry->path);
}

/* Until the kernel lets a mount become read-only, the copy stops every new lookup. */
static void cover_pending_revocations(struct pass *pass)
{
    struct mount_table *table = pass->input->table;
    for (size_t i = 0, count = table->count; i < count; i++)
        if (is_revocation_pending(&table->items[i]))
            cover_mount(pass, &table->items[i]);
}

/* A launch is refused in this case, so a running command must not gain the directory either. */
static bool contains_unenforceable(const struct grant_list *list, const char *path)
{
    for (struct grant *grant = list->items; grant < list->items + list->count; grant++)
        if (path_is_below(grant->path, path) && !(grant->record && grant->record->transient) &&
            mounts_check_denies(&(struct grants){.denies = {grant, 1}}, nullptr) < 0)
            return true;
    return false;
}

static bool is_grant_pending(const struct mount_entry *entry)
{
    return entry->is_granted && entry->state != MOUNT_WRITABLE;
}

static bool has_pending_grant_above_deny(const struct reconciliation *input)
{
    const struct grant_list *denies = &input->grants->denies;
    for (size_t i = 0; i < input->table->count; i++)
        for (size_t j = 0; is_grant_pending(&input->table->items[i]) && j < denies->count; j++)
            if (path_is_below(denies->items[j].path, input->table->items[i].path))
                return true;
    return false;
}

/* A cwd or descriptor that predates the mount of a deny bypasses it. The mount that it is on stays
 * read-only, and the next pass grants a copy instead. */
static void withhold_bypassed_mounts(struct pass *pass)
{
    const struct reconciliation *input = pass->input;
    bool is_bypassed[MOUNT_COUNT_MAX] = {};
    if (input->is_first_build || !has_pending_grant_above_deny(input))
        return;
    check_result(pass,
                 find_bypassed_mounts(input->fds->mount_namespace, input->table,
                                      &input->grants->denies, is_bypassed),
                 "list", "/proc");
    for (size_t i = 0, count = input->table->count; i < count; i++) {
        struct mount_entry *entry = &input->table->items[i];
        if (is_bypassed[i] && is_grant_pending(entry) &&
            mount_entry_set_writable(entry, false) == 0) {
            entry->is_granted = false;
            cover_mount(pass, entry);
        }
    }
}

static void grant_mounts(struct pass *pass)
{
    struct mount_table *table = pass->input->table;
    for (size_t i = 0, count = table->count; i < count; i++)
        if (table->items[i].is_granted && !is_visible(pass, &table->items[i]))
            apply_denies_to_covered_mount(pass, &table->items[i]);
    withhold_bypassed_mounts(pass);
    const struct grants *grants = pass->input->grants;
    for (size_t i = 0; i < table->count && !pass->has_failed; i++) {
        struct mount_entry *entry = &table->items[i];
        if (is_grant_pending(entry) && !contains_unenforceable(&grants->denies, entry->path) &&
            !contains_unenforceable(&grants->pins, entry->path))
            check_result(pass, mount_entry_set_writable(entry, true), "grant", entry->path);
    }
}

static int reconcile_in_worker(const void *context, struct error *err)
{
    struct reconciliation *input = (struct reconciliation *)context;
    if (namespace_enter(input->fds->user_namespace, err) < 0)
        return -1;
    /* Revocation does not depend on this step, which needs resources. */
    AUTO_CLOSE int source =
        enter_new_mount_namespace(err) < 0 ? -1 : open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    AUTO_CLOSE int source_root = source < 0 ? -1 : open("/", OS_OPEN_DIRECTORY | O_CLOEXEC);
    struct pass pass = {
        input, {input->fds, input->table, source, source_root}, err, .has_failed = false};
    check_result(&pass, source_root < 0 ? -1 : 0, "copy", "the mount namespace");
    if (namespace_enter(input->fds->mount_namespace, err) < 0)
        return -1;

    revoke_mounts(&pass);
    cover_pending_revocations(&pass);
    if (input->grants) {
        remove_unplanned_mounts(&pass);
        create_planned_mounts(&pass);
        /* For the new entries. An existing mount below a new deny may be busy too. */
        revoke_mounts(&pass);
        cover_pending_revocations(&pass);
        grant_mounts(&pass);
    }
    return pass.has_failed ? -1 : 0;
}

int reconcile_mounts(struct reconciliation *reconciliation, struct error *err)
{
    return run_in_worker(reconcile_in_worker, reconciliation, err);
}

static int revoke_root_in_worker(const void *context, struct error *err)
{
    const struct instance_fds *fds = context;
    if (namespace_enter(fds->user_namespace, err) < 0 ||
        namespace_enter(fds->mount_namespace, err) < 0)
        return -1;
    return tree_set_attributes(fds->root, "", (struct mount_attr){.attr_set = MOUNT_ATTR_RDONLY});
}

int revoke_root(const struct instance_fds *fds)
{
    return run_in_worker(revoke_root_in_worker, fds, nullptr);
}
