/* Receives and answers seccomp notifications: see notification.h. */
#include "sandbox/supervisor/notification.h"

#include <errno.h>
#include <sys/ioctl.h>

/* Linux 6.6: the caller and the supervisor wake each other on the same CPU. */
#define NOTIF_SET_FLAGS SECCOMP_IOW(4, uint64_t)
#define NOTIF_SYNC_WAKE_UP 1UL

void listener_enable_synchronous_wakeup(int listener)
{
    ioctl(listener, NOTIF_SET_FLAGS, NOTIF_SYNC_WAKE_UP);
}

bool notification_receive(int listener, struct seccomp_notif *call)
{
    *call = (struct seccomp_notif){};
    return ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, call) == 0;
}

bool notification_is_pending(int listener, const struct seccomp_notif *call)
{
    return ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) == 0;
}

void notification_respond(int listener, const struct seccomp_notif *call, int result)
{
    struct seccomp_notif_resp response = {.id = call->id, .val = result};
    if (result < 0)
        response.error = errno ? -errno : -EPERM;
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void notification_continue(int listener, const struct seccomp_notif *call)
{
    struct seccomp_notif_resp response = {.id = call->id,
                                          .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

const struct supervised_call *notification_decode(const struct seccomp_notif *call,
                                                  uint64_t arguments[SYSCALL_ARGUMENT_COUNT])
{
    for (size_t i = 0; i < supervised_call_count; i++) {
        const struct supervised_call *entry = &supervised_calls[i];
        if (entry->arch != call->data.arch || entry->number != call->data.nr)
            continue;
        for (size_t j = 0; j < SYSCALL_ARGUMENT_COUNT; j++)
            arguments[j] = entry->is_32_bit ? (uint32_t)call->data.args[j] : call->data.args[j];
        return entry;
    }
    return nullptr;
}
