/* Stores a supervisor's descriptors, and replaces the supervisor: see supervisor_link.h. */
#include "daemon/instances/supervisor_link.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "daemon/store/state_directory.h"

constexpr int BATCH_INTERVAL_MS = 20;
constexpr int FAILURES_MAX = 20;
constexpr int PACKETS_PER_ITERATION = 256;
constexpr uint32_t FD_NUMBER_MAX = 1 << 20;

struct stored_fd {
    int fd;
    char kind; /* 0 if this number is unused */
};

static LIST_HEAD(, supervisor_link) paused_links;
static uv_timer_t batch_timer;

static void receive_packets(uv_poll_t *poll, int status, int events);

void link_resume(struct supervisor_link *link)
{
    if (link->is_paused)
        LIST_REMOVE(link, paused_entry);
    link->is_paused = false;
    uv_poll_start(link->poll, UV_READABLE, receive_packets);
}

static void resume_links(uv_timer_t *)
{
    while (!LIST_EMPTY(&paused_links))
        link_resume(LIST_FIRST(&paused_links));
}

/* The end of the connection is still noticed at once. */
static void pause_link(struct supervisor_link *link)
{
    if (!batch_timer.loop)
        uv_timer_init(uv_default_loop(), &batch_timer);
    if (LIST_EMPTY(&paused_links))
        uv_timer_start(&batch_timer, resume_links, BATCH_INTERVAL_MS, 0);
    LIST_INSERT_HEAD(&paused_links, link, paused_entry);
    link->is_paused = true;
    uv_poll_start(link->poll, UV_DISCONNECT, receive_packets);
}

static void release_stored_fds(struct supervisor_link *link)
{
    for (size_t i = 0; i < link->stored_count; i++)
        if (link->stored[i].kind)
            close(link->stored[i].fd);
    free(TAKE(link->stored));
    link->stored_count = 0;
    link->is_complete = link->is_incomplete = false;
}

static void store_fd(struct supervisor_link *link, struct packet *packet)
{
    size_t number = packet->value, count = link->stored_count;
    if (number >= count) {
        struct stored_fd *grown = number < FD_NUMBER_MAX
                                      ? reallocarray(link->stored, 2 * number + 1, sizeof *grown)
                                      : nullptr;
        link->is_incomplete |= !grown;
        if (!grown)
            return;
        link->stored = grown;
        link->stored_count = 2 * number + 1;
        memset(grown + count, 0, (link->stored_count - count) * sizeof *grown);
    }
    struct stored_fd *stored = &link->stored[number];
    if (stored->kind)
        close(stored->fd);
    *stored = packet->fd_count ? (struct stored_fd){take_fd(&packet->fds[0]), packet->data[0]}
                               : (struct stored_fd){};
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void close_connection(struct supervisor_link *link)
{
    if (link->poll)
        uv_close((uv_handle_t *)TAKE(link->poll), free_handle);
    close_fd(&link->fd);
}

/* Takes ownership of `fd`, which may be -1. Returns 0, or -1 with errno. */
static int set_connection(struct supervisor_link *link, int fd)
{
    link->fd = fd;
    AUTO_FREE uv_poll_t *poll = fd < 0 ? nullptr : malloc(sizeof *poll);
    int status = poll ? uv_poll_init(uv_default_loop(), poll, fd) : -errno;
    if (!poll || status < 0) {
        close_fd(&link->fd);
        return fail_with_errno(-status);
    }
    poll->data = link;
    link->poll = TAKE(poll);
    link_resume(link);
    return 0;
}

static int connect_to_supervisor(struct supervisor_link *link)
{
    CLEANUP(instance_directory_close) struct instance_directory directory;
    struct error err;
    if (instance_directory_open(&directory, daemon_dir.path, &err) < 0)
        return fail_with_errno(err.sys);
    return set_connection(link, instance_send_request(&directory, link->name,
                                                      &(struct packet){.type = MESSAGE_ATTACH}));
}

/* Executes the killed supervisor's own file: it understands its descriptors even after an upgrade,
 * and no command can have replaced it. Blocks until it has read them, which is its first step. */
static int start_replacement(struct supervisor_link *link)
{
    char executable[32] = "";
    for (size_t i = 0; i < link->stored_count; i++)
        if (link->stored[i].kind == STORED_EXECUTABLE)
            snprintf(executable, sizeof executable, "/proc/self/fd/%d", link->stored[i].fd);
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return -1;
    AUTO_CLOSE int own_end = pair[0], other_end = pair[1];
    struct timeval timeout = {.tv_sec = 1};
    if (setsockopt(own_end, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) < 0 ||
        instance_start_supervisor(daemon_dir.path, executable, other_end, nullptr) < 0)
        return -1;
    close_fd(&other_end);

    int result = 0;
    for (size_t i = 0; result == 0 && i < link->stored_count; i++) {
        struct stored_fd *stored = &link->stored[i];
        if (stored->kind)
            result = packet_send(
                own_end, &(struct packet){MESSAGE_STORE, i, {stored->fd}, 1, &stored->kind, 1}, 0);
    }
    if (result == 0)
        result = packet_send(own_end, &(struct packet){.type = MESSAGE_RESUME}, 0);
    /* If the replacement has been killed too, the end of its connection starts another. */
    if (result < 0)
        shutdown(own_end, SHUT_RDWR);
    return set_connection(link, take_fd(&own_end));
}

static void reconnect(struct supervisor_link *link, bool needs_replacement)
{
    close_connection(link);
    bool may_retry = ++link->failure_count <= FAILURES_MAX;
    if (may_retry && needs_replacement && start_replacement(link) == 0) {
        link->callbacks->on_reconnected(link);
        return;
    }
    /* This closes the listening socket of a supervisor that is gone. */
    release_stored_fds(link);
    if (connect_to_supervisor(link) == 0) {
        if (may_retry) {
            link->callbacks->on_reconnected(link);
            return;
        }
        close_connection(link);
        errno = EPROTO;
    }
    link->callbacks->on_closed(link, errno);
    buffer_clear(&link->scope);
    free(link);
}

static void handle_packet(struct supervisor_link *link, struct packet *packet)
{
    if (packet->type == MESSAGE_STORE) {
        store_fd(link, packet);
    } else if (packet->type == MESSAGE_SCOPE) {
        link->is_complete = true;
        link->failure_count = 0;
        buffer_clear(&link->scope);
        buffer_append_n(&link->scope, packet->data, packet->size);
    } else if (packet->type == MESSAGE_APPLIED) {
        link->callbacks->on_applied(link, packet);
    }
}

static void receive_packets(uv_poll_t *poll, int, int)
{
    static char data[PACKET_BYTES_MAX];
    struct supervisor_link *link = poll->data;

    /* libuv stops polling after POLLERR, which a peer that leaves packets unread causes. */
    link_resume(link);
    for (int i = 0; i < PACKETS_PER_ITERATION; i++) {
        AUTO_PACKET struct packet packet = {.data = data, .size = sizeof data};
        int result = packet_receive(link->fd, &packet, 0);
        if (result < 0 && errno == EAGAIN) {
            if (link->is_complete && !link->callbacks->is_awaited(link))
                pause_link(link);
            return;
        }
        if (result < 0 && errno == EMFILE) {
            link->is_incomplete = true;
        } else if (result < 0 || packet.type == MESSAGE_DETACH) {
            reconnect(link, result < 0 && link->is_complete && !link->is_incomplete);
            return;
        } else {
            handle_packet(link, &packet);
        }
    }
}

struct supervisor_link *link_open(const char *name, const struct link_callbacks *callbacks)
{
    AUTO_FREE struct supervisor_link *link = calloc(1, sizeof *link);
    if (!link)
        return nullptr;
    link->callbacks = callbacks;
    snprintf(link->name, sizeof link->name, "%s", name);
    return connect_to_supervisor(link) < 0 ? nullptr : TAKE(link);
}
