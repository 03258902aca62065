/* Unix sockets on Linux. A path that is too long for an address is reached through /proc. */
#include "protocol/socket.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/cleanup.h"

constexpr int SOCKET_FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC;

int socket_open(const char *directory, const char *name, int type, bool listening)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const size_t size = sizeof(address.sun_path);
    AUTO_CLOSE int parent = -1;

    if ((size_t)snprintf(address.sun_path, size, "%s/%s", directory, name) >= size) {
        parent = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (parent < 0)
            return -1;
        snprintf(address.sun_path, size, "/proc/self/fd/%d/%s", parent, name);
    }

    AUTO_CLOSE int fd = socket(AF_UNIX, type | SOCKET_FLAGS, 0);
    const struct sockaddr *generic = (const struct sockaddr *)&address;
    if (fd < 0)
        return -1;
    if (listening ? bind(fd, generic, sizeof(address)) < 0 || listen(fd, SOMAXCONN) < 0
                  : connect(fd, generic, sizeof(address)) < 0)
        return -1;
    return take_fd(&fd);
}

int socket_accept(int listener)
{
    return accept4(listener, nullptr, nullptr, SOCKET_FLAGS);
}

int socket_create_pair(int fds[2])
{
    return socketpair(AF_UNIX, SOCK_STREAM | SOCKET_FLAGS, 0, fds);
}

int socket_get_peer(int fd, uid_t *uid, pid_t *pid)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return -1;
    *uid = peer.uid;
    *pid = peer.pid;
    return 0;
}
