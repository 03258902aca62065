/* Sends and receives packets: see packet.h. */
#include "base/packet.h"

#include <string.h>
#include <sys/socket.h>

constexpr int SEND_ATTEMPTS_MAX = 1000;
constexpr size_t CONTROL_BYTES = CMSG_SPACE(PACKET_FDS_MAX * sizeof(int));

int packet_send(int socket, const struct packet *packet, int flags)
{
    uint32_t header[] = {packet->type, packet->value};
    struct iovec parts[] = {{header, sizeof header}, {packet->data, packet->size}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
    alignas(struct cmsghdr) char control[CONTROL_BYTES] = {};
    size_t fd_bytes = packet->fd_count * sizeof(int);

    if (packet->size >= PACKET_BYTES_MAX)
        return fail_with_errno(EMSGSIZE);
    if (fd_bytes > 0) {
        message.msg_control = control;
        message.msg_controllen = CMSG_SPACE(fd_bytes);
        struct cmsghdr *rights = (struct cmsghdr *)control;
        rights->cmsg_len = CMSG_LEN(fd_bytes);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(rights), packet->fds, fd_bytes);
    }
    /* RLIMIT_NOFILE also limits the descriptors that all of a user's processes have in flight. */
    for (int attempt = 1; TEMP_FAILURE_RETRY(sendmsg(socket, &message, flags | MSG_NOSIGNAL)) < 0;
         attempt++)
        if (errno != ETOOMANYREFS || attempt == SEND_ATTEMPTS_MAX || usleep(1000) < 0)
            return -1;
    return 0;
}

int packet_receive(int socket, struct packet *packet, int flags)
{
    uint32_t header[2];
    struct iovec parts[] = {{header, sizeof header},
                            {packet->data, packet->size ? packet->size - 1 : 0}};
    alignas(struct cmsghdr) char control[CONTROL_BYTES];
    struct msghdr message = {
        .msg_iov = parts,
        .msg_iovlen = COUNT_OF(parts),
        .msg_control = control,
        .msg_controllen = CMSG_LEN(sizeof packet->fds), /* the padding could hold one more */
    };

    packet->fd_count = 0;
    ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC));
    /* If the peer has closed with unread packets, this error precedes the packets that it sent. */
    if (size < 0 && errno == ECONNRESET)
        size = recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC);
    if (size < 0)
        return -1;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (rights && rights->cmsg_type == SCM_RIGHTS) {
        packet->fd_count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(packet->fds, CMSG_DATA(rights), packet->fd_count * sizeof(int));
    }
    if ((size_t)size < sizeof header || message.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) {
        packet_close_fds(packet);
        return fail_with_errno(message.msg_flags & MSG_CTRUNC  ? EMFILE
                               : message.msg_flags & MSG_TRUNC ? EMSGSIZE
                                                               : ECONNRESET);
    }
    packet->type = header[0];
    packet->value = header[1];
    packet->size = size - sizeof header;
    if (packet->data)
        packet->data[packet->size] = '\0';
    return 0;
}

void packet_close_fds(struct packet *packet)
{
    while (packet->fd_count > 0)
        close_fd(&packet->fds[--packet->fd_count]);
}
