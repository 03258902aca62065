/* Unix sockets on macOS. A path that is too long for an address is resolved against a per-thread
 * working directory, which does not affect the host's other threads. */
#include "protocol/socket.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/cleanup.h"

/* libSystem exports it, but the SDK has no header for it. -1 restores the process's cwd. */
int pthread_fchdir_np(int fd);

/* Takes ownership of `fd`, which may be -1. macOS has no SOCK_CLOEXEC or SOCK_NONBLOCK. */
static int configure_socket(int fd)
{
    AUTO_CLOSE int owned = fd;
    const int on = 1;

    if (fd < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 || fcntl(fd, F_SETFL, O_NONBLOCK) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_NOSIGPIPE, &on, sizeof(on)) < 0)
        return -1;
    return take_fd(&owned);
}

static int open_address(const struct sockaddr_un *address, int type, bool listening)
{
    const struct sockaddr *generic = (const struct sockaddr *)address;

    AUTO_CLOSE int fd = configure_socket(socket(AF_UNIX, type, 0));
    if (fd < 0)
        return -1;
    /* On macOS a full backlog causes ECONNREFUSED, like a socket without a listener. */
    if (listening ? bind(fd, generic, sizeof(*address)) < 0 || listen(fd, SOMAXCONN) < 0
                  : connect(fd, generic, sizeof(*address)) < 0)
        return -1;
    return take_fd(&fd);
}

int socket_open(const char *directory, const char *name, int type, bool listening)
{
    struct sockaddr_un address = {.sun_len = sizeof(address), .sun_family = AF_UNIX};
    const size_t size = sizeof(address.sun_path);

    if ((size_t)snprintf(address.sun_path, size, "%s/%s", directory, name) < size)
        return open_address(&address, type, listening);

    AUTO_CLOSE int parent = open(directory, O_SEARCH | O_CLOEXEC);
    if (parent < 0 || pthread_fchdir_np(parent) != 0)
        return -1;
    snprintf(address.sun_path, size, "%s", name);
    int fd = open_address(&address, type, listening);
    int sys = errno;
    pthread_fchdir_np(-1);
    errno = sys;
    return fd;
}

int socket_accept(int listener)
{
    return configure_socket(accept(listener, nullptr, nullptr));
}

int socket_create_pair(int fds[2])
{
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, fds) < 0)
        return -1;
    fds[0] = configure_socket(fds[0]);
    fds[1] = configure_socket(fds[1]);
    if (fds[0] >= 0 && fds[1] >= 0)
        return 0;
    close_fd(&fds[0]);
    close_fd(&fds[1]);
    return -1;
}

int socket_get_peer(int fd, uid_t *uid, pid_t *pid)
{
    socklen_t size = sizeof(*pid);

    if (getsockopt(fd, SOL_LOCAL, LOCAL_PEERPID, pid, &size) < 0)
        *pid = 0;
    return getpeereid(fd, uid, &(gid_t){});
}
