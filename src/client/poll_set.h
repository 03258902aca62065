/* An epoll or kqueue set with a timer: one stable descriptor for sockets that are replaced. A
 * host's event loop tracks open files, not descriptor numbers, so it would miss a dup2(). Functions
 * return 0, or -1 with errno. */
#pragma once

struct poll_set {
    int fd;       /* readable if a socket is or the timer has expired; -1 if closed */
    int timer_fd; /* -1 if closed, and on macOS */
};

#define POLL_SET_CLOSED ((struct poll_set){.fd = -1, .timer_fd = -1})

/* If `set` is open, as after a fork, replaces it with an empty set with the same descriptor. */
int poll_set_open(struct poll_set *set);
int poll_set_add(struct poll_set *set, int fd);
void poll_set_remove(struct poll_set *set, int fd);
/* Resets the timer and, unless `delay_ms` is 0, arms it. */
void poll_set_arm_timer(struct poll_set *set, int delay_ms);
void poll_set_close(struct poll_set *set);
