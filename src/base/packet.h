/* Messages with descriptors on a SOCK_SEQPACKET socket. Functions return 0, or -1 with errno, and
 * do not allocate. Linux only. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/cleanup.h"

constexpr int PACKET_FDS_MAX = 3;
constexpr int PACKET_BYTES_MAX = 128 * 1024;

struct packet {
    uint32_t type, value;
    int fds[PACKET_FDS_MAX];
    size_t fd_count;
    char *data;
    size_t size;
};

/* `flags` is as for sendmsg(). Never raises SIGPIPE. */
int packet_send(int socket, const struct packet *packet, int flags);
/* On entry, `data` has a capacity of `size` bytes, including a NUL that is appended. Fails with
 * ECONNRESET at the end of the stream, EMSGSIZE if `data` is too small, and EMFILE if a descriptor
 * was dropped. The descriptors are close-on-exec. */
int packet_receive(int socket, struct packet *packet, int flags);
void packet_close_fds(struct packet *packet);
#define AUTO_PACKET CLEANUP(packet_close_fds)

/* Iterates over the NUL-terminated strings in `size` bytes at `data`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `string` is a declarator. */
#define FOR_EACH_STRING(string, data, size)                               \
    for (const char *string = (data); string && string < (data) + (size); \
         string += strlen(string) + 1)
/* NOLINTEND(bugprone-macro-parentheses) */
