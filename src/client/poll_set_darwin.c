/* poll_set.h with a kqueue, which also provides the timer. */
#include "client/poll_set.h"

#include <fcntl.h>
#include <sys/event.h>

#include "base/cleanup.h"

static int change_event(const struct poll_set *set, uintptr_t id, int filter, int flags,
                        intptr_t data)
{
    struct kevent event;

    EV_SET(&event, id, filter, flags, 0, data, nullptr);
    return kevent(set->fd, &event, 1, nullptr, 0, nullptr);
}

/* A child does not inherit a kqueue, so after a fork its descriptor is free, and kqueue() may
 * return it. If the host has reused that descriptor, the new set gets a different one. */
int poll_set_open(struct poll_set *set)
{
    AUTO_CLOSE int queue = kqueue();

    if (queue < 0)
        return -1;
    if (set->fd >= 0 && set->fd != queue && fcntl(set->fd, F_GETFD) < 0) {
        if (dup2(queue, set->fd) < 0)
            return -1;
    } else {
        set->fd = take_fd(&queue);
    }
    return fcntl(set->fd, F_SETFD, FD_CLOEXEC);
}

int poll_set_add(struct poll_set *set, int fd)
{
    return change_event(set, fd, EVFILT_READ, EV_ADD, 0);
}

void poll_set_remove(struct poll_set *set, int fd)
{
    change_event(set, fd, EVFILT_READ, EV_DELETE, 0);
}

void poll_set_arm_timer(struct poll_set *set, int delay_ms)
{
    change_event(set, 0, EVFILT_TIMER, EV_DELETE, 0);
    if (delay_ms > 0)
        change_event(set, 0, EVFILT_TIMER, EV_ADD | EV_ONESHOT, delay_ms);
}

void poll_set_close(struct poll_set *set)
{
    close_fd(&set->fd);
}
