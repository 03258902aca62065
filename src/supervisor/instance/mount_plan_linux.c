/* Derives the mount points from the grants: see mount_plan.h. */
#include "supervisor/instance/mount_plan.h"

#include <string.h>

#include "base/path.h"
#include "protocol/protocol.h"
#include "sandbox/instance/directory.h"
#include "sandbox/instance/spec.h"

static void add_item(struct mount_plan *plan, enum plan_kind kind, const char *path)
{
    struct plan_item item = {kind, .path = arena_copy(&plan->arena, path)};
    if (item.path)
        ARENA_APPEND(&plan->arena, plan->items, plan->count, item);
}

/* An allow inside another needs no mount, unless the outer one is a shared temp directory, which a
 * new deny can revoke while the inner one stays in use. */
static void add_allows(struct mount_plan *plan, const struct grant_list *allows)
{
    const struct grant *outer = nullptr;
    for (const struct grant *allow = allows->items; allow < allows->items + allows->count;
         allow++) {
        if (outer && path_is_within(allow->path, outer->path))
            continue;
        add_item(plan, PLAN_ALLOW, allow->path);
        outer = allow->kind == RULE_SHARED_TEMP ? nullptr : allow;
    }
}

static int compare_items(const void *a, const void *b)
{
    const struct plan_item *first = a, *second = b;
    return path_compare(first->path, second->path) ?: (int)first->kind - (int)second->kind;
}

int mount_plan_build(struct mount_plan *plan, const struct grants *grants,
                     const struct mount_info_list *host_mounts, const char *state_dir,
                     const char *spec, size_t spec_size, struct error *err)
{
    bool allows_all = grants_allow_all(grants);
    if (!allows_all)
        add_allows(plan, &grants->allows);
    for (size_t i = 0; i < grants->denies.count; i++)
        add_item(plan, PLAN_DENY, grants->denies.items[i].path);
    for (size_t i = 0; i < grants->pins.count; i++)
        add_item(plan, PLAN_PIN, grants->pins.items[i].path);
    for (size_t i = 0; i < host_mounts->count; i++) {
        const char *path = host_mounts->items[i].path;
        const struct grant *outer =
            find_containing_grant(allows_all ? &grants->denies : &grants->allows, path);
        if (outer && path_is_below(path, outer->path))
            add_item(plan, PLAN_SUBMOUNT, path);
    }
    FOR_EACH_STRING (item, spec, spec_size)
        if (*item == SPEC_MASKED_SOCKET || *item == SPEC_COPIED_FILE)
            add_item(plan, *item == SPEC_COPIED_FILE ? PLAN_COPIED_FILE : PLAN_MASKED_FILE,
                     item + 1);
    /* Any process that can read a lock file can lock it. These are write-only, but a command can
     * override that with the capabilities that it has while it joins a nested instance. */
    static const char *const lock_names[] = {LOCK_NAME, TEMP_DIRECTORY_NAME "/" PROOF_LOCK_NAME,
                                             INSTANCES_NAME "/" INSTANCES_LOCK_NAME};
    char path[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(lock_names); i++)
        if (path_join(path, state_dir, lock_names[i]) == 0)
            add_item(plan, PLAN_MASKED_FILE, path);
    if (plan->count > 1)
        qsort(plan->items, plan->count, sizeof *plan->items, compare_items);
    return plan->arena.failed ? fail_memory(err) : 0;
}

void mount_plan_clear(struct mount_plan *plan)
{
    arena_clear(&plan->arena);
    *plan = (struct mount_plan){};
}

static bool has_mount(const struct plan_item *item, const struct mount_table *table)
{
    for (const struct mount_entry *entry = table->items; entry < table->items + table->count;
         entry++) {
        bool is_pin = fd_store_get_kind(entry->fd) == FD_PIN_MOUNT;
        if (is_pin == (item->kind == PLAN_PIN) && is_same_file(entry->identity, item->identity) &&
            (is_pin || (entry->identity.mount_id == item->identity.mount_id &&
                        strcmp(entry->path, item->path) == 0)))
            return true;
    }
    return false;
}

bool mount_plan_record(struct mount_plan *plan, int root, const struct mount_table *table)
{
    bool is_complete = true;
    for (struct plan_item *item = plan->items; item < plan->items + plan->count; item++) {
        item->identity = identify_path(root, item->path);
        is_complete &= !item->identity.mode || S_ISLNK(item->identity.mode) || is_optional(item) ||
                       has_mount(item, table);
    }
    return is_complete;
}

bool mount_plan_is_applied(const struct mount_plan *plan, const struct mount_plan *applied,
                           int root)
{
    for (size_t i = 0; plan->count == applied->count && i < plan->count; i++) {
        const struct plan_item *expected = &applied->items[i];
        if (compare_items(&plan->items[i], expected) != 0)
            return false;
        struct file_identity actual = identify_path(root, expected->path);
        if (actual.mount_id != expected->identity.mount_id ||
            actual.inode != expected->identity.inode)
            return false;
    }
    return plan->count == applied->count;
}
