/* The connection to one supervisor. It holds copies of the supervisor's descriptors, and if the
 * supervisor is killed, starts a replacement with them. Linux only. */
#pragma once

#include <sys/queue.h>
#include <uv.h>

#include "base/string_buffer.h"
#include "sandbox/instance/directory.h"

struct supervisor_link;

struct link_callbacks {
    bool (*is_awaited)(const struct supervisor_link *link);
    void (*on_applied)(struct supervisor_link *link, const struct packet *packet);
    /* The previous connection's requests will get no response. */
    void (*on_reconnected)(struct supervisor_link *link);
    /* `cause` is the errno of the last attempt to connect. `link` is freed afterwards. */
    void (*on_closed)(struct supervisor_link *link, int cause);
};

struct supervisor_link {
    LIST_ENTRY(supervisor_link) entry;
    char name[SOCKET_NAME_SIZE];
    struct string_buffer scope; /* the data of the last MESSAGE_SCOPE */

    const struct link_callbacks *callbacks;
    uv_poll_t *poll;
    int fd;
    bool is_paused; /* until the next batch: see link_resume() */
    LIST_ENTRY(supervisor_link) paused_entry;
    struct stored_fd *stored; /* indexed by the supervisor's descriptor numbers */
    size_t stored_count;
    bool is_complete, is_incomplete; /* whether `stored` has every descriptor */
    int failure_count;               /* of connections that ended without any packet */
};

/* Connects to the socket `name`. Returns nullptr with errno on failure. */
struct supervisor_link *link_open(const char *name, const struct link_callbacks *callbacks);
/* Each launch stores descriptors, which are as safe in the socket's queue. So that they do not wake
 * the daemon, it reads them in batches. This makes it read the next packet without delay. */
void link_resume(struct supervisor_link *link);
