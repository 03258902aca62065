/* Receives, checks and emulates supervised system calls: see supervisor.h. */
#include "sandbox/supervisor/notify_loop.h"

#include <poll.h>
#include <string.h>

#include "base/packet.h"
#include "fence/access_check.h"
#include "sandbox/supervisor/credentials.h"
#include "sandbox/supervisor/location.h"
#include "sandbox/supervisor/nesting.h"
#include "sandbox/supervisor/notification.h"
#include "sandbox/supervisor/syscall_emulation.h"
#include "sandbox/supervisor/target_process.h"

struct supervisor {
    const struct policy *policy;
    struct arena arena;
    struct pollfd *poll_fds; /* the control socket, then the listeners */
    size_t count;
    struct nested_runs runs;
    struct credentials own, caller;
    struct syscall_request request;
};

static void restore_credentials(const struct supervisor *supervisor)
{
    int saved = errno;
    if (credentials_switch(&supervisor->caller, &supervisor->own) < 0)
        _exit(1);
    errno = saved;
}

/* Opens `path` with the caller's credentials, relative to the descriptor of the current call. */
static int open_as_caller(const struct supervisor *supervisor, const char *path, bool follow)
{
    const struct syscall_request *request = &supervisor->request;
    AUTO_CLOSE int start = -1;
    if (path[0] != '/' && (start = caller_open_descriptor(request->caller, request->fd)) < 0)
        return -1;
    if (!path[0])
        return take_fd(&start);

    int target = credentials_switch(&supervisor->own, &supervisor->caller) < 0
                     ? -1
                     : caller_resolve_path(request->caller, start, path, follow);
    restore_credentials(supervisor);
    return target;
}

/* Opens the directory in which the call's path names `target`. */
static int open_parent(const struct supervisor *supervisor, int target)
{
    const char *path = supervisor->request.path, *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    char directory[PATH_MAX];
    *(char *)mempcpy(directory, path, name - path) = '\0';
    AUTO_CLOSE int parent = open_as_caller(supervisor, directory, true);
    return parent >= 0 && location_has_entry(parent, name, target) ? take_fd(&parent) : -1;
}

static bool is_path_allowed(const struct supervisor *supervisor, const char *path)
{
    return fence_allows_metadata(supervisor->policy, path) &&
           nesting_allows_path(&supervisor->runs, supervisor->request.caller, path);
}

static bool is_target_allowed(const struct supervisor *supervisor, int target)
{
    struct file_location location;
    if (location_find(target, -1, &location) < 0) {
        AUTO_CLOSE int parent = errno == ENAMETOOLONG ? open_parent(supervisor, target) : -1;
        if (parent < 0 || location_find(target, parent, &location) < 0)
            return false;
    }
    return location.anonymous ||
           (is_path_allowed(supervisor, location.path) &&
            (!location.unlinked_path[0] || is_path_allowed(supervisor, location.unlinked_path)));
}

static int handle_syscall(struct supervisor *supervisor, int listener,
                          const struct seccomp_notif *call)
{
    struct syscall_request *request = &supervisor->request;
    if (nesting_is_request(&call->data))
        return nesting_handle_request(&supervisor->runs, listener, call);
    if (decode_syscall(call, request) < 0 ||
        credentials_read_caller(request->caller, &supervisor->own, &supervisor->caller) < 0)
        return -1;
    AUTO_CLOSE int target = open_as_caller(supervisor, request->path, request->follow);
    if (target < 0)
        return -1;
    if (!is_target_allowed(supervisor, target))
        return set_errno(EACCES);
    if (!notification_is_pending(listener, call))
        return -1;

    int result = credentials_switch(&supervisor->own, &supervisor->caller) < 0
                     ? -1
                     : emulate_syscall(request, target);
    restore_credentials(supervisor);
    return result;
}

static void handle_notification(struct supervisor *supervisor, int listener)
{
    struct seccomp_notif call;
    if (notification_receive(listener, &call))
        notification_respond(listener, &call, handle_syscall(supervisor, listener, &call));
}

static bool add_poll_fd(struct supervisor *supervisor, int fd)
{
    struct pollfd entry = {.fd = fd, .events = POLLIN};
    return ARENA_APPEND(&supervisor->arena, supervisor->poll_fds, supervisor->count, entry);
}

static void accept_listener(struct supervisor *supervisor)
{
    AUTO_PACKET struct packet packet = {};
    if (packet_receive(supervisor->poll_fds[0].fd, &packet, 0) < 0 && errno != EMFILE)
        close_fd(&supervisor->poll_fds[0].fd);
    if (packet.fd_count == 1 && add_poll_fd(supervisor, packet.fds[0]))
        listener_enable_synchronous_wakeup(take_fd(&packet.fds[0]));
}

static void dispatch_events(struct supervisor *supervisor)
{
    for (size_t i = supervisor->count; i-- > 1;) {
        struct pollfd *listener = &supervisor->poll_fds[i];
        if (listener->revents & POLLIN) {
            handle_notification(supervisor, listener->fd);
        } else if (listener->revents & POLLHUP) { /* No process uses its filter any more. */
            close(listener->fd);
            *listener = supervisor->poll_fds[--supervisor->count];
        }
    }
    if (supervisor->poll_fds[0].revents)
        accept_listener(supervisor);
}

void supervisor_serve(const struct supervisor_params *params)
{
    AUTO_FREE struct supervisor *supervisor = calloc(1, sizeof *supervisor);
    if (!supervisor || credentials_init(&supervisor->own) < 0 ||
        !add_poll_fd(supervisor, params->control_fd)) {
        close(params->control_fd);
        return;
    }
    supervisor->policy = params->policy;
    while (supervisor->poll_fds[0].fd >= 0 || supervisor->count > 1)
        if (poll(supervisor->poll_fds, supervisor->count, -1) > 0)
            dispatch_events(supervisor);
    arena_clear(&supervisor->runs.arena);
    arena_clear(&supervisor->arena);
}
