/* A confined command can connect too, so a connection has no effect before its proof of write. */
#include "supervisor/connections.h"

#include <inttypes.h>
#include <string.h>

#include "protocol/socket.h"
#include "sandbox/instance/spec.h"
#include "sandbox/linux/namespaces.h"
#include "sandbox/supervisor/notification.h"

constexpr int SILENT_CLIENTS_MAX = 256;

/* Returns whether the connection has become an FD_LAUNCH. */
static bool handle_join(struct instance *instance, int fd, const struct packet *request)
{
    const struct shared_state *shared = instance->shared;
    struct error err;
    if (instance->is_retired ||
        (shared && (shared->spec_size != request->size ||
                    memcmp(shared->spec, request->data, request->size) != 0))) {
        instance_retire(instance);
        return false;
    }
    if ((shared ? instance_synchronize_for_launch(instance, request->value, &err)
                : instance_create(instance, request, &err)) < 0) {
        /* The launch then fetches the records again, which starts a daemon. */
        if (instance->is_daemon_absent)
            error_set_code(&err, MRW_E_STALE);
        message_send_error(fd, &err);
        return false;
    }

    /* First, so that the listener is not lost if this process is killed. */
    fd_store_put(fd, FD_LAUNCH);
    const struct instance_fds *fds = &instance->fds;
    struct packet response = {MESSAGE_READY, .fds = {fds->mount_namespace, fds->user_namespace},
                              .fd_count = fds->user_namespace < 0 ? 1 : 2};
    int ruleset = instance_get_ruleset(instance);
    response.value = ruleset >= 0;
    if (ruleset >= 0)
        response.fds[response.fd_count++] = ruleset;
    return packet_send(fd, &response, 0) == 0;
}

/* The nested instance's spec is this one's, followed by the nested run's. A SPEC_ENVIRONMENT ends a
 * layer, so the run's items can only add layers, and each narrows the grants. */
static int join_nested_instance(const struct instance *instance, const struct packet *request,
                                struct error *err)
{
    const struct instance_fds *fds = &instance->fds;
    AUTO_BUFFER struct string_buffer spec = {};
    buffer_append_n(&spec, instance->shared->spec, instance->shared->spec_size);
    buffer_printf(&spec, "%c%" PRIu64 "%c", SPEC_ENVIRONMENT,
                  mount_namespace_get_id(fds->mount_namespace), '\0');
    FOR_EACH_STRING (item, request->data, request->size)
        if (*item != SPEC_COPIED_FILE)
            buffer_append_n(&spec, item, strlen(item) + 1);
    if (spec.failed)
        return fail_memory(err);

    struct packet join = {MESSAGE_JOIN, .fds = {-1, fds->mount_namespace, fds->user_namespace},
                          .fd_count = fds->user_namespace < 0 ? 2 : 3, .data = spec.data,
                          .size = spec.length};
    return instance_send_join(&instance->directory, "/proc/self/exe", &join, err);
}

static void redirect_nested_client(const struct instance *instance, int fd,
                                   const struct packet *request)
{
    struct error err;
    AUTO_CLOSE int connection = join_nested_instance(instance, request, &err);
    if (connection < 0)
        message_send_error(fd, &err);
    else
        packet_send(fd, &(struct packet){MESSAGE_REDIRECT, .fds = {connection}, .fd_count = 1}, 0);
}

/* Returns whether the connection stays open. */
static bool handle_request(struct instance *instance, int fd, const struct packet *request)
{
    if (fd_store_get_kind(fd) == FD_NESTED_CLIENT) {
        redirect_nested_client(instance, fd, request);
        return false;
    }
    if (request->fd_count == 0 ||
        !instance_directory_is_proof(&instance->directory, request->fds[0]))
        return false;
    if (request->type == MESSAGE_JOIN)
        return handle_join(instance, fd, request);
    if (!instance->shared)
        return false;
    if (request->type == MESSAGE_NEST)
        return fd_store_put(fd, FD_NESTED_CLIENT) >= 0;
    if (request->type != MESSAGE_ATTACH)
        return false;
    fd_store_attach(fd);
    instance_send_scope(instance);
    /* The records may have been edited while no daemon was running. */
    instance->checked_at = 0;
    return true;
}

void handle_client(struct instance *instance, int fd)
{
    static char data[PACKET_BYTES_MAX];
    AUTO_PACKET struct packet request = {.data = data, .size = sizeof data};
    if (packet_receive(fd, &request, 0) < 0 ? errno != EAGAIN
                                            : !handle_request(instance, fd, &request))
        fd_store_close(fd);
}

bool accept_client(struct instance *instance, int server)
{
    /* A launch whose connection is closed connects again. */
    static const enum fd_kind kinds[] = {FD_CLIENT, FD_NESTED_CLIENT};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (fd_store_count(kinds[i]) >= SILENT_CLIENTS_MAX)
            fd_store_close(fd_store_find(kinds[i]));
    int fd = fd_store_put(socket_accept(server), FD_CLIENT);
    bool is_exhausted = fd < 0 && errno != EAGAIN;
    if (fd >= 0)
        handle_client(instance, fd);
    if (is_exhausted)
        instance_retire(instance); /* Later launches start another. */
    return !is_exhausted;
}

void handle_launch(struct instance *instance, int fd)
{
    /* The packet stays queued until the daemon has the listener, which replaces the connection. */
    AUTO_PACKET struct packet packet = {};
    int result = packet_receive(fd, &packet, MSG_PEEK);
    if (result < 0 && errno == EAGAIN)
        return;
    /* A nested launch, which is confined, must not make this process poll any descriptor. */
    if (packet.fd_count == 1 && !instance->shared->is_nested &&
        dup3(packet.fds[0], fd, O_CLOEXEC) >= 0) {
        listener_enable_synchronous_wakeup(fd_store_put(fd, FD_LISTENER));
        return;
    }
    /* Also without a packet: it may have entered the namespaces all the same. */
    instance->shared->has_untracked_launch = true;
    fd_store_close(fd);
}
