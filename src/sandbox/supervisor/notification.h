/* Seccomp notifications, for both kinds of supervisor. Linux only. */
#pragma once

#include <linux/seccomp.h>

#include "sandbox/linux/syscall_table.h"

constexpr int SYSCALL_ARGUMENT_COUNT = 6;

/* Minimizes the time before a notification is received, in which a signal interrupts the call. */
void listener_enable_synchronous_wakeup(int listener);
/* Returns false if the caller has been interrupted or killed. */
bool notification_receive(int listener, struct seccomp_notif *call);
/* If it is, the caller's thread id has not been reused since the notification. */
bool notification_is_pending(int listener, const struct seccomp_notif *call);
/* Completes the call with `result`, or with errno if that is negative. */
void notification_respond(int listener, const struct seccomp_notif *call, int result);
/* Lets the kernel perform the call, with arguments that the caller may have changed. */
void notification_continue(int listener, const struct seccomp_notif *call);
/* Returns the table entry of the call or nullptr, and stores its arguments without padding bits. */
const struct supervised_call *notification_decode(const struct seccomp_notif *call,
                                                  uint64_t arguments[SYSCALL_ARGUMENT_COUNT]);
