/* Dispatches seccomp notifications: see dispatch.h. */
#include "supervisor/syscalls/dispatch.h"

#include <string.h>
#include <sys/ioctl.h>

#include "sandbox/linux/namespaces.h"
#include "sandbox/supervisor/target_process.h"
#include "supervisor/syscalls/cross_mount.h"

/* Gives the caller a connection to the instance that it is in, which may itself be nested. */
static int add_nesting_connection(const struct instance *instance, int listener,
                                  const struct seccomp_notif *call)
{
    char name[SOCKET_NAME_SIZE];
    format_namespace_socket_name(name, process_get_mount_namespace_id((pid_t)call->pid));
    AUTO_CLOSE int fd =
        instance_send_request(&instance->directory, name, &(struct packet){.type = MESSAGE_NEST});
    struct seccomp_notif_addfd request = {.id = call->id, .srcfd = fd, .newfd_flags = O_CLOEXEC};
    return fd < 0 ? -1 : ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &request);
}

/* See INSTANCE_REQUEST_FD. */
static int handle_nesting_request(const struct instance *instance, int listener,
                                  const struct seccomp_notif *call, uint64_t state_dir_address)
{
    char state_dir[PATH_MAX];
    if (!state_dir_address)
        return add_nesting_connection(instance, listener, call);
    if (caller_read_string((pid_t)call->pid, state_dir_address, state_dir, sizeof state_dir) < 0)
        return -1;
    return strcmp(state_dir, instance->directory.state_dir) == 0 ? NESTED_SAME_STATE_DIR
                                                                 : NESTED_OTHER_STATE_DIR;
}

/* Does not perform a call a second time. */
static void handle_call(struct instance *instance)
{
    struct shared_state *shared = instance->shared;
    const struct seccomp_notif *call = &shared->call;
    int listener = shared->call_listener;
    uint64_t arguments[SYSCALL_ARGUMENT_COUNT];
    const struct supervised_call *entry = notification_decode(call, arguments);
    if (!entry || entry->layout.operation == OP_RESTRICT_SELF) {
        exclude_from_emulation(instance, (pid_t)call->pid);
    } else if (entry->layout.fd != NO_ARGUMENT && (int)arguments[0] == INSTANCE_REQUEST_FD) {
        notification_respond(listener, call,
                             handle_nesting_request(instance, listener, call, arguments[1]));
        return;
    } else if (shared->call_errno < 0) {
        emulate_entry_call(instance, listener, call, &entry->layout, arguments);
    }

    errno = shared->call_errno;
    if (shared->call_errno < 0)
        notification_continue(listener, call);
    else
        notification_respond(listener, call, errno ? -1 : 0);
}

void dispatch_notification(struct instance *instance, int listener)
{
    struct shared_state *shared = instance->shared;
    shared->call_errno = -1;
    shared->call_listener = listener;
    if (notification_receive(listener, &shared->call))
        handle_call(instance);
    shared->call_listener = 0;
}

void resume_interrupted_call(struct instance *instance)
{
    struct shared_state *shared = instance->shared;
    if (shared->call_listener && notification_is_pending(shared->call_listener, &shared->call))
        handle_call(instance);
}
