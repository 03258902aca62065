/* The mount points that an instance needs for its grants. */
#pragma once

#include "policy/grants.h"
#include "sandbox/linux/mount_info.h"
#include "supervisor/instance/mount_table.h"

enum plan_kind {
    /* These three are mounts of the host's tree. The grants decide which are writable. */
    PLAN_ALLOW,
    PLAN_DENY,
    PLAN_SUBMOUNT, /* a mount of the host below an allow or a deny */
    PLAN_MASKED_FILE,
    PLAN_COPIED_FILE,
    PLAN_PIN,
};

struct plan_item {
    enum plan_kind kind;
    const char *path;
    struct file_identity identity; /* see mount_plan_record() */
};

/* The user may be unable to access such an item outside the instance too. */
static inline bool is_optional(const struct plan_item *item)
{
    return item->kind == PLAN_SUBMOUNT || item->kind == PLAN_COPIED_FILE;
}

/* Empty when zero-initialized. Parents precede their descendants. */
struct mount_plan {
    struct arena arena; /* also owns the paths */
    struct plan_item *items;
    size_t count;
};

/* `spec` has the masks. */
int mount_plan_build(struct mount_plan *plan, const struct grants *grants,
                     const struct mount_info_list *host_mounts, const char *state_dir,
                     const char *spec, size_t spec_size, struct error *err);
void mount_plan_clear(struct mount_plan *plan);

/* Records what each path resolves to in the instance whose root directory is `root`. Returns false
 * if one exists without its mount in `table`, because it changed while the plan was applied. */
bool mount_plan_record(struct mount_plan *plan, int root, const struct mount_table *table);
/* Whether `plan` equals `applied`, and its paths still resolve as they were recorded. */
bool mount_plan_is_applied(const struct mount_plan *plan, const struct mount_plan *applied,
                           int root);
