/* Reports the processes that a change does not reach: see daemon_link.h. */
#include "supervisor/daemon_link.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "sandbox/mount_check.h"
#include "supervisor/instance/holders.h"

constexpr int GRACE_MS = 100;

bool sync_request_receive(struct sync_request *request)
{
    AUTO_FREE char *data = malloc(PACKET_BYTES_MAX);
    AUTO_PACKET struct packet packet = {.data = data, .size = data ? PACKET_BYTES_MAX : 0};
    if (packet_receive(fd_store_get_connection(), &packet, 0) < 0) {
        fd_store_detach();
        return false;
    }
    if (packet.type != MESSAGE_SYNC)
        return false;
    FOR_EACH_STRING (path, packet.data, packet.size)
        strlist_add(&request->narrowed_paths, path);
    if (!request->is_pending)
        request->deadline = get_monotonic_ms() + GRACE_MS;
    request->is_pending = true;
    request->id = packet.value;
    return true;
}

/* Returns the first of `paths` that overlaps `path`, or nullptr. */
static const char *find_overlap(const struct string_list *paths, const char *path)
{
    for (size_t i = 0; i < paths->count; i++)
        if (path_overlaps(paths->items[i], path))
            return paths->items[i];
    return nullptr;
}

static void report_failure(const struct instance *instance, const char *path,
                           const struct error *failure, struct string_buffer *holders)
{
    char reason[ERROR_TEXT_MAX + 32];
    snprintf(reason, sizeof reason, "cannot be updated (%s)", failure->message);
    holders_append_all(holders, instance->fds.mount_namespace, UPDATE_FAILED, path, reason);
}

static void find_holders(const struct sync_request *request, struct instance *instance,
                         struct string_buffer *holders)
{
    const struct grants *grants = &instance->layers.grants;
    const struct shared_state *shared = instance->shared;
    struct holder_query query = {instance->fds.mount_namespace, &instance->table, grants,
                                 .narrowed_paths = &request->narrowed_paths};
    FOR_EACH_STRING (path, shared->destinations, shared->destinations_size)
        query.rename_destination =
            query.rename_destination ?: find_overlap(&request->narrowed_paths, path);
    /* The outermost run's supervisor performs the renames of a nested one. */
    if (shared->is_nested)
        query.rename_destination = request->narrowed_paths.items[0];
    holders_find(&query, holders);

    for (size_t i = 0; i < grants->denies.count; i++) {
        struct grant *deny = &grants->denies.items[i];
        struct error err;
        if (find_overlap(&request->narrowed_paths, deny->path) &&
            mounts_check_denies(&(struct grants){.denies = {deny, 1}}, &err) < 0)
            report_failure(instance, deny->path, &err, holders);
    }
}

static void report_missed_grants(const struct instance *instance, struct string_buffer *holders)
{
    int mount_namespace = instance->fds.mount_namespace;
    /* An instance has only the top-level directories that existed at its start. */
    const struct mount_plan *plan = &instance->applied_plan;
    for (const struct plan_item *item = plan->items; item < plan->items + plan->count; item++)
        if (item->kind == PLAN_ALLOW && !item->identity.mode)
            holders_append_all(holders, mount_namespace, LACKS_ACCESS, item->path,
                               "gets write access only if restarted");
    for (size_t i = 0; i < instance->table.count; i++) {
        const struct mount_entry *entry = &instance->table.items[i];
        if (entry->is_granted && entry->state == MOUNT_READ_ONLY)
            holders_append_all(
                holders, mount_namespace, LACKS_ACCESS, entry->path,
                "gets no write access while a read-only path inside is missing or unsupported");
    }
}

/* After `mrw relocate`, the commands still belong to the workspace at the former path. */
static void report_missing_primaries(const struct instance *instance, struct string_buffer *holders)
{
    for (size_t i = 0; i < instance->layers.count; i++) {
        const char *primary = instance->layers.items[i].primary;
        if (primary && !identify_path(instance->fds.host_root, primary).mode)
            holders_append_all(holders, instance->fds.mount_namespace, LACKS_ACCESS, primary,
                               "has a primary root that is gone, and must be restarted");
    }
}

void sync_request_try_respond(struct sync_request *request, struct instance *instance,
                              const struct error *failure)
{
    bool narrows = request->narrowed_paths.count > 0;
    if (!request->is_pending || (narrows && !failure && mount_table_has_pending(&instance->table) &&
                                 get_monotonic_ms() < request->deadline))
        return;

    AUTO_BUFFER struct string_buffer holders = {};
    if (failure)
        report_failure(instance, "/", failure, &holders);
    else if (narrows)
        find_holders(request, instance, &holders);
    else
        report_missed_grants(instance, &holders);
    report_missing_primaries(instance, &holders);
    /* Without a response, the daemon reports a timeout. */
    if (!holders.failed && !request->narrowed_paths.arena.failed)
        fd_store_send(&(struct packet){MESSAGE_APPLIED, request->id, .data = holders.data,
                                       .size = holders.length});
    strlist_clear(&request->narrowed_paths);
    *request = (struct sync_request){};
}
