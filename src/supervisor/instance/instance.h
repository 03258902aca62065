/* A sandbox instance: a mount namespace whose writable directories follow a policy. */
#pragma once

#include <linux/seccomp.h>

#include "sandbox/instance/directory.h"
#include "supervisor/instance/disk_watch.h"
#include "supervisor/instance/layers.h"
#include "supervisor/instance/reconcile.h"

/* The memory that a replacement supervisor inherits. */
struct shared_state {
    /* The notification that is being handled. It cannot be received a second time. */
    struct seccomp_notif call;
    int call_listener;        /* 0 if there is none */
    int call_errno;           /* the result, or -1 unless the call has been performed */
    bool is_nested;           /* its launches are confined, and not trusted */
    bool has_unmarked_caller; /* exclude_from_emulation() has failed, so it applies to all */
    /* A launch has passed no listener, so only a scan of /proc finds its processes. */
    bool has_untracked_launch;
    /* The writable directories that supervised renames have moved files into, as a list. */
    size_t destinations_size;
    char destinations[4 * PATH_MAX];
    size_t spec_size;
    char spec[PACKET_BYTES_MAX];
};

struct instance {
    struct instance_directory directory;
    struct shared_state *shared; /* nullptr until the instance is created or restored */
    struct layers layers;
    struct instance_fds fds;
    int host_mount_info;
    struct mount_info_list host_mounts;
    struct mount_plan applied_plan;
    struct disk_watch watch;
    int ruleset; /* see instance_get_ruleset() */

    int64_t checked_at; /* the time of the last synchronization; 0 requests one */
    bool is_being_created;
    bool is_retired;         /* it accepts no launch, and exits with its last command */
    bool needs_reconcile;    /* `applied_plan` is not sufficient to skip one */
    bool needs_watch_update; /* see instance_update_watch() */
    bool has_new_policy;     /* which has not been applied */
    bool has_failed;         /* the last synchronization did */
    bool has_leftovers;      /* as in struct reconciliation */
    bool is_daemon_absent;
    struct mount_table table; /* last, because most of it is never touched */
};

int instance_init(struct instance *instance, const char *state_dir, struct error *err);
/* Creates the instance for a MESSAGE_JOIN, and applies its policy. A failure retires it. */
int instance_create(struct instance *instance, const struct packet *request, struct error *err);
/* Adopts the instance in fd_store.h. The caller must then synchronize it. */
int instance_restore(struct instance *instance, struct error *err);
/* Whether a launch is in progress, or has passed a listener that a process still uses. */
bool instance_has_tracked_launch(void);

/* Fetches the records if they have changed. Succeeds with the previous ones if no daemon is
 * running, since then no change can be acknowledged. */
int instance_fetch_records(struct instance *instance, struct error *err);
/* Applies the current records and record states. Cheap if nothing has changed. If new records
 * cannot be applied, it revokes every grant until they can. */
int instance_synchronize(struct instance *instance, struct error *err);
/* The same for a launch. If it has read the same grants from the disk as were last applied, only
 * the records and the mounts need to be verified. */
int instance_synchronize_for_launch(struct instance *instance, uint32_t grants_hash,
                                    struct error *err);
/* Returns the Landlock ruleset that launches share, or -1 if each must create its own. */
int instance_get_ruleset(struct instance *instance);
/* Watches the current paths, and synchronizes to cover the time without watches. */
void instance_update_watch(struct instance *instance);
/* Sends a MESSAGE_SCOPE. */
void instance_send_scope(const struct instance *instance);
/* Call it when the host's mount table has changed. New launches need a new copy of it. */
void instance_reload_host_mounts(struct instance *instance);
void instance_retire(struct instance *instance);
/* Revokes every grant, since a descriptor can outlive the instance's processes, and removes the
 * socket. Returns false, and only retires it, if a mount is still in use for writing. */
bool instance_try_destroy(struct instance *instance);
