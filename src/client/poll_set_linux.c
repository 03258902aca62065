/* poll_set.h with epoll and a timerfd. */
#include "client/poll_set.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "base/cleanup.h"

int poll_set_open(struct poll_set *set)
{
    AUTO_CLOSE int epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    AUTO_CLOSE int timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);

    if (epoll_fd < 0 || timer < 0 || poll_set_add(&(struct poll_set){.fd = epoll_fd}, timer) < 0)
        return -1;
    if (set->fd < 0)
        set->fd = take_fd(&epoll_fd);
    else if (dup3(epoll_fd, set->fd, O_CLOEXEC) < 0)
        return -1;
    close_fd(&set->timer_fd);
    set->timer_fd = take_fd(&timer);
    return 0;
}

int poll_set_add(struct poll_set *set, int fd)
{
    return epoll_ctl(set->fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN});
}

void poll_set_remove(struct poll_set *set, int fd)
{
    epoll_ctl(set->fd, EPOLL_CTL_DEL, fd, nullptr);
}

void poll_set_arm_timer(struct poll_set *set, int delay_ms)
{
    struct itimerspec timeout = {.it_value = {delay_ms / 1000, delay_ms % 1000 * 1000000L}};
    timerfd_settime(set->timer_fd, 0, &timeout, nullptr);
}

void poll_set_close(struct poll_set *set)
{
    close_fd(&set->fd);
    close_fd(&set->timer_fd);
}
