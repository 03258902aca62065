/* Makes an instance's mounts match its grants. The same steps serve the first build, a change of
 * the records, a change on disk, and a replacement supervisor. */
#pragma once

#include "supervisor/instance/mount_creation.h"

struct reconciliation {
    const struct instance_fds *fds;
    struct mount_table *table;
    const struct mount_info_list *host_mounts;
    const struct grants *grants; /* nullptr revokes every grant, and keeps every mount */
    const struct mount_plan *plan;
    bool is_first_build; /* no command has joined yet */
    bool has_leftovers;  /* output: a mount that is no longer needed is still in use */
};

/* Revocations are applied even if it fails. One that the kernel refuses is not a failure: see
 * mount_table_has_pending(). */
int reconcile_mounts(struct reconciliation *reconciliation, struct error *err);
/* For an instance that allows everything: makes its root tree read-only for good. */
int revoke_root(const struct instance_fds *fds);
