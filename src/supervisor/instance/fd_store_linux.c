/* The descriptor table and its copy in the daemon: see fd_store.h. */
#include "supervisor/instance/fd_store.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>

constexpr int FD_COUNT_MAX = 1 << 16;

static struct {
    enum fd_kind kinds[FD_COUNT_MAX];
    int limit;
} store;
static int daemon_fd = -1;

void fd_store_init(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur > FD_COUNT_MAX)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){FD_COUNT_MAX, limit.rlim_max});
}

static bool is_persistent(enum fd_kind kind)
{
    return kind > FD_UNKNOWN && kind < FD_CLIENT;
}

static void set_kind(int fd, enum fd_kind kind)
{
    store.kinds[fd] = kind;
    store.limit = fd < store.limit ? store.limit : fd + 1;
}

static void send_fd(int fd)
{
    enum fd_kind kind = store.kinds[fd];
    fd_store_send(&(struct packet){MESSAGE_STORE, fd, .fds = {fd}, .fd_count = kind != FD_UNKNOWN,
                                   .data = (char *)&kind, .size = sizeof kind});
}

int fd_store_put(int fd, enum fd_kind kind)
{
    if (fd >= 0)
        set_kind(fd, kind);
    if (fd >= 0 && is_persistent(kind))
        send_fd(fd);
    return fd;
}

void fd_store_close(int fd)
{
    bool was_persistent = is_persistent(store.kinds[fd]);
    store.kinds[fd] = FD_UNKNOWN;
    if (was_persistent)
        send_fd(fd);
    close_fd(&fd);
}

enum fd_kind fd_store_get_kind(int fd)
{
    return store.kinds[fd];
}

int fd_store_get_limit(void)
{
    return store.limit;
}

int fd_store_find(enum fd_kind kind)
{
    for (int fd = 0; fd < store.limit; fd++)
        if (store.kinds[fd] == kind)
            return fd;
    return -1;
}

size_t fd_store_count(enum fd_kind kind)
{
    size_t count = 0;
    for (int fd = 0; fd < store.limit; fd++)
        count += store.kinds[fd] == kind;
    return count;
}

void fd_store_attach(int connection)
{
    fd_store_detach();
    store.kinds[connection] = FD_UNKNOWN;
    daemon_fd = connection;
    fcntl(connection, F_SETFL, 0);
    for (int fd = 0; fd < store.limit; fd++)
        if (is_persistent(store.kinds[fd]))
            send_fd(fd);
}

void fd_store_detach(void)
{
    if (daemon_fd >= 0)
        packet_send(daemon_fd, &(struct packet){.type = MESSAGE_DETACH}, 0);
    close_fd(&daemon_fd);
}

int fd_store_get_connection(void)
{
    return daemon_fd;
}

void fd_store_send(const struct packet *packet)
{
    int saved_errno = errno;
    /* The daemon's copy is then incomplete, so it must not be used for a replacement. */
    if (daemon_fd >= 0 && packet_send(daemon_fd, packet, 0) < 0)
        fd_store_detach();
    errno = saved_errno;
}

int fd_store_restore(int connection)
{
    for (;;) {
        char kind[2];
        AUTO_PACKET struct packet packet = {.data = kind, .size = sizeof kind};
        if (packet_receive(connection, &packet, 0) < 0)
            return -1;
        if (packet.type == MESSAGE_RESUME)
            return (daemon_fd = fcntl(connection, F_DUPFD_CLOEXEC, 3)) < 0 ? -1 : 0;
        int fd = (int)packet.value;
        if (packet.fds[0] == fd)
            packet.fd_count = 0;
        else if (dup3(packet.fds[0], fd, O_CLOEXEC) < 0)
            return -1;
        set_kind(fd, kind[0]);
    }
}
