/* One thread serves one instance, so a hung file system blocks no other. It uses poll(), which
 * unlike epoll passes on the listener's synchronous wake-up. */
#include "supervisor/event_loop.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "sandbox/supervisor/supervisor.h"
#include "supervisor/connections.h"
#include "supervisor/daemon_link.h"
#include "supervisor/instance/holders.h"
#include "supervisor/syscalls/dispatch.h"

constexpr int DEFAULT_IDLE_MS = 30'000;
/* The intervals at which to synchronize without an event. */
constexpr int RESPONSE_RETRY_MS = 1;
constexpr int REVOCATION_RETRY_MS = 50;
constexpr int POLLING_INTERVAL_MS = 1000;

/* The server is first: an event that preceded a connection is then seen in the same round. */
enum poll_index {
    POLL_SERVER,
    POLL_HOST_MOUNTS,
    POLL_INSTANCE_MOUNTS,
    POLL_DISK,
    POLL_DAEMON,
    POLL_PROCESS,
    POLL_FIRST_LAYER,
};

static struct supervisor {
    struct pollfd *poll_fds;
    size_t poll_capacity;
    struct sync_request request;
    int process_fd;        /* a pidfd of any process of an untracked launch, or -1 */
    bool is_server_paused; /* until the next event */
    int64_t idle_ms, active_at, exit_refused_at;
    struct instance instance;
} supervisor;

/* Returns whether a command is running. */
static bool update_activity(void)
{
    const struct instance *instance = &supervisor.instance;
    bool is_active = supervisor.process_fd >= 0 || instance_has_tracked_launch();
    if (!is_active && instance->shared && instance->shared->has_untracked_launch) {
        pid_t pid = find_any_process(instance->fds.mount_namespace);
        supervisor.process_fd = pid > 0 ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
        is_active = pid != 0;
    }
    return is_active;
}

/* Returns the time at which to synchronize, or INT64_MAX. */
static int64_t get_check_time(bool is_active)
{
    const struct instance *instance = &supervisor.instance;
    if (!instance->shared)
        return INT64_MAX;
    if (supervisor.request.is_pending || !instance->checked_at)
        return instance->checked_at + RESPONSE_RETRY_MS;
    if (!is_active)
        return INT64_MAX;
    if (!instance->has_failed && mount_table_has_pending(&instance->table))
        return instance->checked_at + REVOCATION_RETRY_MS;
    bool is_unobserved = supervisor.process_fd < 0 && !instance_has_tracked_launch();
    return instance->has_failed || instance->has_leftovers || instance->is_daemon_absent ||
                   instance->watch.needs_polling || is_unobserved
               ? instance->checked_at + POLLING_INTERVAL_MS
               : INT64_MAX;
}

/* An instance without commands only fetches its records, since each launch synchronizes it. A
 * descriptor can outlive the commands, so a revocation does not rely on `is_active`. */
static void synchronize(bool is_active)
{
    struct instance *instance = &supervisor.instance;
    struct error err;
    int result = 0;
    if (!is_active && supervisor.request.narrowed_paths.count == 0 &&
        !instance_has_tracked_launch())
        instance_fetch_records(instance, &err);
    else if ((result = instance_synchronize(instance, &err)) == 0 && instance->is_daemon_absent)
        result = fail(&err, MRW_E_DAEMON_UNAVAILABLE, "the daemon is stopping");
    sync_request_try_respond(&supervisor.request, instance, result < 0 ? &err : nullptr);
}

/* Returns the number of descriptors, or 0 if allocation fails. */
static size_t build_poll_set(void)
{
    const struct instance *instance = &supervisor.instance;
    size_t capacity = POLL_FIRST_LAYER + instance->layers.count + fd_store_get_limit();
    if (capacity > supervisor.poll_capacity) {
        free(supervisor.poll_fds);
        supervisor.poll_capacity = 2 * capacity;
        supervisor.poll_fds = calloc(supervisor.poll_capacity, sizeof(struct pollfd));
    }
    struct pollfd *fds = supervisor.poll_fds;
    if (!fds)
        return 0;

    fds[POLL_SERVER] =
        (struct pollfd){supervisor.is_server_paused ? -1 : fd_store_find(FD_SERVER), POLLIN, 0};
    fds[POLL_HOST_MOUNTS] = (struct pollfd){instance->host_mount_info, POLLPRI, 0};
    fds[POLL_INSTANCE_MOUNTS] = (struct pollfd){fd_store_find(FD_MOUNT_INFO), POLLPRI, 0};
    fds[POLL_DISK] = (struct pollfd){instance->watch.fd, POLLIN, 0};
    fds[POLL_DAEMON] = (struct pollfd){fd_store_get_connection(), POLLIN, 0};
    fds[POLL_PROCESS] = (struct pollfd){supervisor.process_fd, POLLIN, 0};
    size_t count = POLL_FIRST_LAYER;
    for (size_t i = 0; i < instance->layers.count; i++) {
        const struct client *client = instance->layers.items[i].client;
        fds[count++] = (struct pollfd){client ? client_get_config_fd(client) : -1, POLLIN, 0};
    }
    for (int fd = 0; fd < fd_store_get_limit(); fd++) {
        enum fd_kind kind = fd_store_get_kind(fd);
        if (kind == FD_LISTENER || kind == FD_LAUNCH || kind >= FD_CLIENT)
            fds[count++] = (struct pollfd){fd, POLLIN, 0};
    }
    return count;
}

/* Returns whether the policy or the disk may have changed. */
static bool read_change_events(const struct pollfd fds[], size_t layer_count)
{
    struct instance *instance = &supervisor.instance;
    bool has_changed = fds[POLL_HOST_MOUNTS].revents || fds[POLL_INSTANCE_MOUNTS].revents;
    if (fds[POLL_HOST_MOUNTS].revents)
        instance_reload_host_mounts(instance);
    if (fds[POLL_DISK].revents && disk_watch_read_events(&instance->watch))
        has_changed = instance->needs_watch_update = true;
    if (fds[POLL_DAEMON].revents)
        has_changed |= sync_request_receive(&supervisor.request);
    for (size_t i = 0; i < layer_count; i++)
        has_changed |= fds[POLL_FIRST_LAYER + i].revents != 0;
    return has_changed;
}

static void dispatch_connection_event(const struct pollfd *event)
{
    struct instance *instance = &supervisor.instance;
    enum fd_kind kind = fd_store_get_kind(event->fd);
    if (kind == FD_LISTENER && event->revents & POLLIN)
        dispatch_notification(instance, event->fd);
    else if (kind == FD_LISTENER && event->revents & POLLHUP) /* Its last process has exited. */
        fd_store_close(event->fd);
    else if (kind == FD_LAUNCH)
        handle_launch(instance, event->fd);
    else if (kind >= FD_CLIENT)
        handle_client(instance, event->fd);
}

/* Returns false once the instance is no longer needed. */
static bool run_iteration(void)
{
    struct instance *instance = &supervisor.instance;
    bool is_active = update_activity();
    if (is_active && instance->needs_watch_update && !supervisor.request.is_pending)
        instance_update_watch(instance);

    int64_t now = get_monotonic_ms(), check_at = get_check_time(is_active);
    int64_t exit_at = is_active ? INT64_MAX : supervisor.active_at + supervisor.idle_ms;
    if (!is_active && (instance->is_retired || instance->is_daemon_absent))
        exit_at = supervisor.exit_refused_at + POLLING_INTERVAL_MS;
    if (now >= exit_at) {
        if (instance_try_destroy(instance))
            return false;
        supervisor.exit_refused_at = now;
        instance_synchronize(instance, nullptr);
        return true;
    }
    int64_t wake_at = check_at < exit_at ? check_at : exit_at;
    size_t count = build_poll_set(), layer_count = instance->layers.count;
    const struct pollfd *fds = supervisor.poll_fds;
    if (count == 0)
        abort(); /* The daemon starts a replacement. */
    poll(supervisor.poll_fds, count,
         wake_at == INT64_MAX ? -1 : (int)(wake_at > now ? wake_at - now : 0));
    now = get_monotonic_ms();
    supervisor.active_at = is_active ? now : supervisor.active_at;

    instance->needs_reconcile |= now >= check_at && instance->has_leftovers;
    if (read_change_events(fds, layer_count) || now >= check_at)
        synchronize(is_active);
    if (fds[POLL_PROCESS].revents)
        close_fd(&supervisor.process_fd);
    for (size_t i = POLL_FIRST_LAYER + layer_count; i < count; i++)
        if (fds[i].revents)
            dispatch_connection_event(&fds[i]);
    supervisor.is_server_paused =
        fds[POLL_SERVER].revents && !accept_client(instance, fds[POLL_SERVER].fd);
    return true;
}

/* Leaves /dev/null on the standard descriptors, so that no stored descriptor has their numbers. */
static int take_over_stdin(bool is_new)
{
    if (supervisor_daemonize(STDIN_FILENO, STDIN_FILENO) < 0 ||
        open("/dev/null", O_RDWR) != STDOUT_FILENO || dup(STDOUT_FILENO) != STDERR_FILENO)
        return -1;
    fd_store_init();
    if (is_new ? fd_store_put(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), FD_SERVER) < 0 ||
                     fd_store_put(open("/proc/self/exe", O_PATH | O_CLOEXEC), FD_EXECUTABLE) < 0
               : fd_store_restore(STDIN_FILENO) < 0)
        return -1;
    sigset_t terminate;
    sigemptyset(&terminate);
    sigaddset(&terminate, SIGTERM);
    sigprocmask(SIG_UNBLOCK, &terminate, nullptr);
    umask(077);
    prctl(PR_SET_NAME, "mrw", 0, 0, 0);
    return dup2(STDOUT_FILENO, STDIN_FILENO);
}

int supervise_instance(const char *state_dir, struct error *err)
{
    struct instance *instance = &supervisor.instance;
    int is_new;
    if (getsockopt(STDIN_FILENO, SOL_SOCKET, SO_ACCEPTCONN, &is_new, &(socklen_t){sizeof is_new}) ||
        take_over_stdin(is_new) < 0)
        return fail_errno(err, "cannot use stdin as the socket of a sandbox instance");

    long idle_ms = strtol(getenv("MRW_IDLE_MS") ?: "0", nullptr, 10);
    supervisor.idle_ms = idle_ms > 0 && idle_ms <= INT_MAX ? idle_ms : DEFAULT_IDLE_MS;
    supervisor.process_fd = -1;
    supervisor.exit_refused_at = -POLLING_INTERVAL_MS;
    if (instance_init(instance, state_dir, err) < 0)
        return -1;
    if (is_new) {
        accept_client(instance, fd_store_find(FD_SERVER));
    } else if (instance_restore(instance, err) == 0) {
        instance_synchronize(instance, nullptr);
        resume_interrupted_call(instance);
    } else {
        return -1;
    }

    supervisor.active_at = get_monotonic_ms();
    while (run_iteration())
        continue;
    fd_store_detach();
    return 0;
}
