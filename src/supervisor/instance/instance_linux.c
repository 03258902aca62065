/* The life cycle of an instance: see instance.h. */
#include "supervisor/instance/instance.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/path.h"
#include "sandbox/linux/landlock_ruleset.h"
#include "sandbox/linux/namespaces.h"
#include "sandbox/supervisor/supervisor.h"

constexpr int PASSES_MAX = 8;

/* Under a low RLIMIT_FSIZE the memory is private, and no replacement can be started. */
static int map_shared_state(struct instance *instance, int fd, struct error *err)
{
    const size_t size = sizeof *instance->shared;
    bool is_private = fd >= 0 && ftruncate(fd, size) < 0;
    if (is_private)
        fd_store_close(fd_store_find(FD_EXECUTABLE));
    void *address = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                         is_private ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
    if (address == MAP_FAILED)
        return fail_errno(err, "cannot allocate the supervisor's shared memory");
    instance->shared = address;
    return 0;
}

static int load_spec_and_host_mounts(struct instance *instance, struct error *err)
{
    instance->needs_reconcile = true;
    instance->host_mount_info = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
    if (instance->host_mount_info < 0 ||
        mount_info_read(instance->host_mount_info, &instance->host_mounts) < 0)
        return fail_unavailable_errno(err, "cannot read /proc/self/mountinfo");
    return layers_decode(&instance->layers, instance->shared->spec, instance->shared->spec_size,
                         instance->directory.state_dir, err);
}

static void get_socket_names(const struct instance *instance, char spec_path[PATH_MAX],
                             char namespace_path[PATH_MAX])
{
    char name[SOCKET_NAME_SIZE];
    const struct shared_state *shared = instance->shared;
    path_join(spec_path, instance->directory.path,
              format_spec_socket_name(name, shared->spec, shared->spec_size));
    path_join(
        namespace_path, instance->directory.path,
        format_namespace_socket_name(name, mount_namespace_get_id(instance->fds.mount_namespace)));
}

int instance_init(struct instance *instance, const char *state_dir, struct error *err)
{
    instance->host_mount_info = instance->watch.fd = instance->ruleset = -1;
    return instance_directory_open(&instance->directory, state_dir, err);
}

static int create_namespaces(struct instance *instance, const struct packet *request,
                             struct error *err)
{
    int memory = fd_store_put(memfd_create("mrw", MFD_CLOEXEC), FD_SHARED_STATE);
    if (supervisor_check_proc(err) < 0 || map_shared_state(instance, memory, err) < 0)
        return -1;
    memcpy(instance->shared->spec, request->data, request->size);
    instance->shared->spec_size = request->size;
    instance->shared->is_nested = request->fd_count > 1;
    if (load_spec_and_host_mounts(instance, err) < 0)
        return -1;
    struct namespace_request namespaces = {
        .allows_all = layers_allow_all(&instance->layers),
        .outer_mount_namespace = request->fd_count > 1 ? request->fds[1] : -1,
        .outer_user_namespace = request->fd_count > 2 ? request->fds[2] : -1,
    };
    if (namespaces_create(&namespaces, err) < 0 || namespaces_get_fds(&instance->fds, err) < 0)
        return -1;

    /* Before the records are read: a later mutation finds this name, and an earlier one is in
     * them. An existing name belongs to a namespace that is gone. */
    char spec_path[PATH_MAX], namespace_path[PATH_MAX];
    get_socket_names(instance, spec_path, namespace_path);
    unlink(namespace_path);
    while (link(spec_path, namespace_path) < 0)
        if (!instance_directory_release_spare(&instance->directory))
            return fail_errno(err, "cannot create %s", namespace_path);
    return 0;
}

int instance_create(struct instance *instance, const struct packet *request, struct error *err)
{
    if (create_namespaces(instance, request, err) == 0) {
        instance->is_being_created = true;
        int result = instance_synchronize(instance, err);
        instance->is_being_created = false;
        return result;
    }
    /* The next launch replaces the socket, which then has no listener. */
    instance->is_retired = true;
    instance->shared = nullptr;
    return -1;
}

bool instance_has_tracked_launch(void)
{
    return fd_store_find(FD_LISTENER) >= 0 || fd_store_find(FD_LAUNCH) >= 0;
}

int instance_restore(struct instance *instance, struct error *err)
{
    if (map_shared_state(instance, fd_store_find(FD_SHARED_STATE), err) < 0 ||
        load_spec_and_host_mounts(instance, err) < 0 || namespaces_get_fds(&instance->fds, err) < 0)
        return -1;
    if (mount_table_restore(&instance->table) < 0)
        return fail_errno(err, "cannot restore the mount table");
    /* A launch that has no response yet then connects again. One that has can still finish. */
    for (int fd = 0; fd < fd_store_get_limit(); fd++)
        if (fd_store_get_kind(fd) == FD_LAUNCH)
            shutdown(fd, SHUT_WR);
    /* This process has the daemon's environment, and may have missed a change of the host's. */
    instance_retire(instance);
    return 0;
}

static int reconcile(struct instance *instance, const struct grants *grants,
                     const struct mount_plan *plan, struct error *err)
{
    struct reconciliation reconciliation = {&instance->fds,
                                            &instance->table,
                                            &instance->host_mounts,
                                            grants,
                                            plan,
                                            .is_first_build = instance->is_being_created};
    int result = reconcile_mounts(&reconciliation, err);
    instance->has_leftovers = reconciliation.has_leftovers;
    instance->needs_reconcile = result < 0 || mount_table_has_pending(&instance->table);
    return result;
}

static int revoke_all(struct instance *instance)
{
    int result = reconcile(instance, nullptr, nullptr, nullptr);
    instance->needs_reconcile = true;
    return result;
}

static bool is_plan_applied(const struct instance *instance, const struct mount_plan *plan)
{
    return !instance->needs_reconcile && !mount_table_has_renamed(&instance->table) &&
           mount_plan_is_applied(plan, &instance->applied_plan, instance->fds.root);
}

static int apply_grants(struct instance *instance, struct error *err)
{
    const struct grants *grants = &instance->layers.grants;
    CLEANUP(mount_plan_clear) struct mount_plan plan = {};
    if (mount_plan_build(&plan, grants, &instance->host_mounts, instance->directory.state_dir,
                         instance->shared->spec, instance->shared->spec_size, err) < 0)
        return -1;
    if (is_plan_applied(instance, &plan))
        return 0;

    instance_send_scope(instance);
    int result = 0;
    bool is_complete = false;
    for (int pass = 0; result == 0 && !is_complete && pass < PASSES_MAX; pass++) {
        result = reconcile(instance, grants, &plan, err);
        is_complete = mount_plan_record(&plan, instance->fds.root, &instance->table);
    }
    if (result == 0 && !is_complete) {
        instance->needs_reconcile = true;
        fail(err, MRW_E_STALE, "the workspace's directories keep changing");
        result = hint(err, "retry once they are no longer being replaced");
    }
    mount_plan_clear(&instance->applied_plan);
    instance->applied_plan = plan;
    plan = (struct mount_plan){};
    instance->needs_watch_update = true;
    close_fd(&instance->ruleset);
    return result;
}

/* After the state directory was deleted, a new daemon could otherwise not find this instance. */
static void restore_socket(struct instance *instance)
{
    char spec_path[PATH_MAX], namespace_path[PATH_MAX];
    get_socket_names(instance, spec_path, namespace_path);
    if (access(namespace_path, F_OK) == 0)
        return;
    int server = instance_create_socket(&instance->directory, path_get_name(namespace_path));
    if (server < 0)
        return;
    fd_store_close(fd_store_find(FD_SERVER));
    fd_store_put(server, FD_SERVER);
    instance_retire(instance);
    instance_directory_close(&instance->directory);
    instance_directory_open(&instance->directory, instance->directory.state_dir, nullptr);
}

int instance_fetch_records(struct instance *instance, struct error *err)
{
    bool changed = false;
    if (fd_store_get_connection() < 0)
        restore_socket(instance);
    instance->checked_at = get_monotonic_ms();
    int result = layers_fetch(&instance->layers, &changed, err);
    instance->is_daemon_absent = result < 0 && err->code == MRW_E_MISSING;
    instance->has_new_policy |= changed || (result < 0 && !instance->is_daemon_absent);
    instance->needs_watch_update |= changed;
    return instance->is_daemon_absent && layers_have_policies(&instance->layers) ? 0 : result;
}

static int fetch_and_apply(struct instance *instance, struct error *err)
{
    if (instance_fetch_records(instance, err) < 0 || layers_compute(&instance->layers, err) < 0)
        return -1;
    return apply_grants(instance, err);
}

int instance_synchronize(struct instance *instance, struct error *err)
{
    ENSURE_ERROR(err);
    int result = fetch_and_apply(instance, err);
    /* The daemon does not wait for a change that it made before it received the new scope. */
    if (result == 0 && !instance->is_daemon_absent && !layers_are_current(&instance->layers))
        result = fetch_and_apply(instance, err);
    instance->checked_at = get_monotonic_ms();
    if (result < 0 && instance->has_new_policy)
        revoke_all(instance);
    instance->has_new_policy &= result < 0;
    instance->has_failed = result < 0;
    return result;
}

int instance_synchronize_for_launch(struct instance *instance, uint32_t grants_hash,
                                    struct error *err)
{
    bool is_current = instance_fetch_records(instance, err) == 0 && !instance->is_daemon_absent &&
                      !instance->has_new_policy && !instance->has_failed &&
                      !instance->shared->is_nested &&
                      grants_hash == grants_compute_hash(&instance->layers.grants) &&
                      is_plan_applied(instance, &instance->applied_plan);
    return is_current ? 0 : instance_synchronize(instance, err);
}

int instance_get_ruleset(struct instance *instance)
{
    /* A nested launch is confined, and could add rules to it. */
    const struct grants *grants = &instance->layers.grants;
    if (instance->ruleset < 0 && !instance->shared->is_nested && !grants_allow_all(grants) &&
        landlock_get_abi() >= ABI_REFER)
        instance->ruleset = ruleset_create_for_instance(grants, nullptr);
    return instance->ruleset;
}

void instance_update_watch(struct instance *instance)
{
    AUTO_STRING_LIST struct string_list paths = {};
    for (size_t i = 0; i < instance->applied_plan.count; i++)
        if (instance->applied_plan.items[i].kind <= PLAN_DENY)
            strlist_add(&paths, instance->applied_plan.items[i].path);
    for (size_t i = 0; i < instance->layers.count; i++) {
        const struct config *config = instance->layers.items[i].config;
        if (!config)
            continue;
        strlist_add(&paths, config->primary);
        for (struct record_iterator it = {.granting_only = true}; config_next_record(config, &it);)
            if (!it.record->validation_error && !it.record->socket)
                STRLIST_ADD(&paths, it.record->path, it.record->recorded_path);
    }
    disk_watch_set_paths(&instance->watch, &paths);
    instance->needs_watch_update = false;
    if (!instance->needs_reconcile)
        instance_synchronize(instance, nullptr);
}

static void append_scope(struct string_buffer *scope, char prefix, const char *path)
{
    buffer_printf(scope, "%c%s%c", prefix, path, '\0');
}

void instance_send_scope(const struct instance *instance)
{
    const struct layers *layers = &instance->layers;
    const struct grants *grants = &layers->grants;
    AUTO_BUFFER struct string_buffer scope = {};
    for (const struct layer *layer = layers->items; layer < layers->items + layers->count;
         layer++) {
        if (layer->primary)
            append_scope(&scope, SCOPE_PRIMARY, layer->primary);
        /* Another workspace may lift the deny that covers such a record. */
        for (struct record_iterator it = {.granting_only = true};
             layer->config && config_next_record(layer->config, &it);)
            if (!it.record->validation_error &&
                !grants_allow_write(grants, it.record->recorded_path))
                append_scope(&scope, SCOPE_WRITABLE, it.record->recorded_path);
    }
    for (size_t i = 0; i < grants->allows.count; i++)
        append_scope(&scope, SCOPE_WRITABLE, grants->allows.items[i].path);
    if (!grants->devices.count) /* The grants could not be computed. */
        append_scope(&scope, SCOPE_WRITABLE, "/");
    /* An empty scope matches every mutation. */
    bool is_valid = !scope.failed && scope.length < PACKET_BYTES_MAX;
    fd_store_send(
        &(struct packet){MESSAGE_SCOPE, .data = scope.data, .size = is_valid ? scope.length : 0});
}

void instance_reload_host_mounts(struct instance *instance)
{
    mount_info_read(instance->host_mount_info, &instance->host_mounts);
    instance->needs_reconcile = true;
    instance_retire(instance);
}

void instance_retire(struct instance *instance)
{
    char spec_path[PATH_MAX], namespace_path[PATH_MAX];
    if (instance->is_retired || !instance->shared) {
        instance->is_retired = true;
        return;
    }
    get_socket_names(instance, spec_path, namespace_path);
    /* After a previous supervisor has retired it, the name may belong to another instance. */
    struct file_identity own = read_identity(AT_FDCWD, namespace_path, 0);
    if (is_same_file(own, read_identity(AT_FDCWD, spec_path, 0)))
        unlink(spec_path);
    instance->is_retired = true;
}

bool instance_try_destroy(struct instance *instance)
{
    char spec_path[PATH_MAX], namespace_path[PATH_MAX];
    if (!instance->shared)
        return true;
    instance_retire(instance);
    if (revoke_all(instance) < 0 || mount_table_has_pending(&instance->table) ||
        (layers_allow_all(&instance->layers) && revoke_root(&instance->fds) < 0))
        return false;
    get_socket_names(instance, spec_path, namespace_path);
    unlink(namespace_path);
    if (!instance->is_daemon_absent) /* The next daemon does it. */
        instance_directory_refill_spares(&instance->directory);
    return true;
}
