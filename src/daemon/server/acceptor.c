/* The listening socket: see acceptor.h. */
#include "daemon/server/acceptor.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "daemon/server/connection.h"
#include "protocol/socket.h"

constexpr int CONNECTIONS_MAX = 2048;
constexpr int RESERVED_FDS = 128; /* for the store and for jobs */
constexpr int ACCEPTS_PER_ITERATION = 64;
constexpr int BACKOFF_MS = 20;
constexpr int PIDS_MAX = 256;

static struct {
    int fd;
    uv_poll_t poll;
    uv_timer_t backoff_timer;
    size_t connections_max;
    pid_t pids[PIDS_MAX];
    size_t pid_count;
} acceptor;

static void accept_connections(uv_poll_t *poll, int status, int events);

bool acceptor_has_running_clients(void)
{
    size_t running_count = 0;

    for (size_t i = 0; i < acceptor.pid_count; i++)
        if (kill(acceptor.pids[i], 0) == 0)
            acceptor.pids[running_count++] = acceptor.pids[i];
    acceptor.pid_count = running_count;
    return running_count > 0;
}

static void add_client_pid(pid_t pid)
{
    for (size_t i = 0; i < acceptor.pid_count; i++)
        if (acceptor.pids[i] == pid)
            return;
    /* At least half of a full array is freed, newest first, so that the scan is infrequent. */
    if (acceptor.pid_count == PIDS_MAX && acceptor_has_running_clients())
        acceptor.pid_count = MIN(acceptor.pid_count, PIDS_MAX / 2);
    if (pid > 0)
        acceptor.pids[acceptor.pid_count++] = pid;
}

/* Closes the connection with the oldest `active_at`, preferring one without listeners, so that a
 * connection flood cannot exclude new clients. Clients reconnect automatically. */
static void evict_connection(void)
{
    struct connection *oldest[2] = {}; /* without and with listeners */

    for (auto peer = LIST_FIRST(&connections.list); peer; peer = LIST_NEXT(peer, link)) {
        struct connection **slot = &oldest[peer->listener_count > 0];
        if (peer->fd >= 0 && (!*slot || peer->active_at <= (*slot)->active_at))
            *slot = peer;
    }
    if (oldest[0] || oldest[1])
        connection_close(oldest[0] ? oldest[0] : oldest[1]);
}

/* Takes ownership of `fd`. */
static void add_client(int fd)
{
    uid_t uid;
    pid_t pid;

    if (socket_get_peer(fd, &uid, &pid) < 0 || uid != geteuid()) {
        close(fd);
        return;
    }
    if (connections.open_count >= acceptor.connections_max)
        evict_connection();
    connection_open(fd);
    add_client_pid(pid);
}

static void resume_accepting(uv_timer_t *)
{
    uv_poll_start(&acceptor.poll, UV_READABLE, accept_connections);
}

static void accept_connections(uv_poll_t *poll, int status, int)
{
    for (int i = 0; !status && i < ACCEPTS_PER_ITERATION && !uv_is_closing((uv_handle_t *)poll);
         i++) {
        int fd = socket_accept(acceptor.fd);
        if (fd >= 0)
            add_client(fd);
        else if (errno == EAGAIN)
            return;
        else if (errno != EINTR && errno != ECONNABORTED)
            status = -errno;
    }
    if (status == 0)
        return;
    /* Out of descriptors or memory. The socket stays readable, so polling it would busy-loop. */
    evict_connection();
    uv_poll_stop(poll);
    uv_timer_start(&acceptor.backoff_timer, resume_accepting, BACKOFF_MS, 0);
}

/* Returns the resulting limit. */
static size_t raise_fd_limit(void)
{
    struct rlimit limit = {};
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {MIN(limit.rlim_max, (rlim_t)4 * CONNECTIONS_MAX), limit.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

int acceptor_start(int listen_fd)
{
    size_t fd_limit = raise_fd_limit();
    size_t available = fd_limit > 2 * RESERVED_FDS ? fd_limit - RESERVED_FDS : fd_limit / 3;

    acceptor.connections_max = MIN(available, CONNECTIONS_MAX);
    acceptor.fd = listen_fd;
    uv_timer_init(uv_default_loop(), &acceptor.backoff_timer);
    int status = uv_poll_init(uv_default_loop(), &acceptor.poll, listen_fd);
    return status < 0 ? status : uv_poll_start(&acceptor.poll, UV_READABLE, accept_connections);
}

void acceptor_stop(void)
{
    uv_close((uv_handle_t *)&acceptor.poll, nullptr);
    uv_close((uv_handle_t *)&acceptor.backoff_timer, nullptr);
}
