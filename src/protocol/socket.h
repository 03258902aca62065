/* Platform-specific Unix socket operations. Functions return a descriptor or 0, or
 * -1 with errno. Descriptors are non-blocking and close-on-exec. */
#pragma once

#include <sys/socket.h>

/* Binds or connects to `name` in `directory`, whose path may be too long for a socket address.
 * Connecting fails with EAGAIN while the listen backlog is full. */
[[nodiscard]] int socket_open(const char *directory, const char *name, int type, bool listening);
#define socket_connect(directory, name) socket_open(directory, name, SOCK_STREAM, false)
#define socket_listen(directory, name) socket_open(directory, name, SOCK_STREAM, true)
[[nodiscard]] int socket_accept(int listener);
int socket_create_pair(int fds[2]);

/* Gets the peer's credentials. `pid` is 0 if the peer is outside the caller's PID namespace. */
int socket_get_peer(int fd, uid_t *uid, pid_t *pid);
