/* rpc [--bytewise]: relays stdin and stdout to the socket of the daemon of $MRW_HOME until the
 * daemon closes it. With --bytewise it sends one byte at a time. It does not parse the protocol. */
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "base/file.h"
#include "support/daemon_client.h"

int main(int argc, char **argv)
{
    bool is_bytewise = argc > 1 && strcmp(argv[1], "--bytewise") == 0;
    AUTO_CHANNEL struct channel channel = connect_to_daemon();
    char pending[4096], received[4096];
    size_t start = 0, end = 0;

    for (bool input_open = true;;) {
        struct pollfd fds[] = {
            {.fd = channel.fd, .events = POLLIN | (start < end ? POLLOUT : 0)},
            {.fd = input_open && start == end ? STDIN_FILENO : -1, .events = POLLIN},
        };
        poll(fds, COUNT_OF(fds), -1);

        if (fds[0].revents & ~POLLOUT) {
            ssize_t size = read(channel.fd, received, sizeof(received));
            if (size <= 0 || write_all(STDOUT_FILENO, received, size) < 0)
                return 0;
        } else if (fds[0].revents) {
            ssize_t size =
                send(channel.fd, pending + start, is_bytewise ? 1 : end - start, MSG_NOSIGNAL);
            start += size > 0 ? size : 0;
            poll(nullptr, 0, is_bytewise);
        } else if (fds[1].revents) {
            ssize_t size = read(STDIN_FILENO, pending, sizeof(pending));
            start = 0;
            end = size > 0 ? size : 0;
            input_open = size > 0;
            if (!input_open)
                shutdown(channel.fd, SHUT_WR);
        }
    }
}
