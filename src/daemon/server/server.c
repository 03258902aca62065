/* Starts the daemon, monitors the state directory, and shuts down: see server.h. */
#include "daemon/server/server.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/path.h"
#include "daemon/instances/instances.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/platform.h"
#include "daemon/server/acceptor.h"
#include "daemon/server/enforcement.h"
#include "daemon/server/events.h"
#include "daemon/store/state_directory.h"

constexpr int MAINTENANCE_INTERVAL_MS = 1000;
constexpr int READ_GRACE_MS = 500; /* how long the shutdown waits for read-only jobs */
constexpr int MUTATION_GRACE_MS = 500;
constexpr int MUTATION_POLL_MS = 1;

static const int stop_signals[] = {SIGTERM, SIGINT, SIGHUP};

static struct {
    uv_signal_t signals[COUNT_OF(stop_signals)];
    uv_fs_event_t state_watch, workspaces_watch;
    uv_poll_t path_watch;
    int path_watch_fd;
    uv_timer_t maintenance_timer, shutdown_timer;
    uint64_t idle_ms, trimmed_at, had_clients_at, stop_requested_at;
    bool is_stopping, grace_expired, state_dir_replaced;
} server;

int server_open(struct error *err)
{
    sigset_t empty_set;

    umask(077);
    /* A failed write must return an error, regardless of the inherited signal dispositions. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&empty_set);
    sigprocmask(SIG_SETMASK, &empty_set, nullptr);
    platform_configure_allocator();
    return state_dir_acquire(err) < 0 ? -1 : store_init(err);
}

pid_t server_open_detached(struct error *err)
{
    platform_close_inherited_fds();
    AUTO_CLOSE int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null_fd < 0 || chdir("/") < 0)
        return fail_errno(err, "cannot detach the daemon");
    /* Leaves the parent's process group, and its Ctrl-C, before any client can connect. */
    setsid();
    if (server_open(err) < 0)
        return -1;

    /* The child shares the lock, which persists until its last descriptor is closed. */
    pid_t pid = fork();
    if (pid != 0)
        return pid < 0 ? fail_errno(err, "cannot detach the daemon") : pid;
    setsid();
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null_fd, fd);
    /* The peer credentials contain the pid that last called listen(). */
    listen(daemon_dir.socket_fd, SOMAXCONN);
    return 0;
}

static void stop_loop_if_drained(void)
{
    if (!server.is_stopping || scheduler_count_running(JOB_EDIT, false) > 0)
        return;
    if (server.grace_expired ||
        scheduler_count_running(JOB_READ, false) + scheduler_count_running(JOB_STORE, false) == 0)
        uv_stop(uv_default_loop());
}

static void on_grace_expired(uv_timer_t *)
{
    server.grace_expired = true;
    stop_loop_if_drained();
}

/* Supervisors must be able to fetch the records until a mutation has reached its commands. */
static bool should_postpone_shutdown(uint64_t now)
{
    server.stop_requested_at = server.stop_requested_at ?: now;
    return !server.state_dir_replaced && now - server.stop_requested_at < MUTATION_GRACE_MS &&
           (enforcement_is_running() || scheduler_count_running(JOB_EDIT, false) > 0);
}

/* Closing the connections invalidates every cache before a successor daemon can make changes. */
static void begin_shutdown(uv_timer_t *shutdown_timer)
{
    if (server.is_stopping)
        return;
    if (should_postpone_shutdown(uv_now(shutdown_timer->loop))) {
        uv_timer_start(shutdown_timer, begin_shutdown, MUTATION_POLL_MS, 0);
        return;
    }
    server.is_stopping = true;
    acceptor_stop();
    connection_drain_all();
    state_dir_close_socket();
    uv_timer_start(shutdown_timer, on_grace_expired, READ_GRACE_MS, 0);
    stop_loop_if_drained();
}

void server_schedule_shutdown(struct connection *connection)
{
    if (server.is_stopping || uv_is_active((uv_handle_t *)&server.shutdown_timer))
        return;
    /* The duplicate is never closed, so the client reads EOF only after the lock is released. */
    connection->has_duplicate_fd = fcntl(connection->fd, F_DUPFD_CLOEXEC, 0) >= 0;
    uv_timer_start(&server.shutdown_timer, begin_shutdown, 0, 0);
}

static void on_signal(uv_signal_t *, int)
{
    begin_shutdown(&server.shutdown_timer);
}

void server_check_state_directory(void)
{
    if (server.is_stopping || state_dir_is_intact())
        return;
    server.state_dir_replaced = true;
    begin_shutdown(&server.shutdown_timer);
}

static void on_state_event(uv_fs_event_t *, const char *, int, int)
{
    server_check_state_directory();
}

static void on_path_event(uv_poll_t *, int, int)
{
    char discarded[1024];
    if (read(server.path_watch_fd, discarded, sizeof(discarded)) > 0)
        server_check_state_directory();
}

/* Detects manual edits of a workspace's file. The daemon itself causes only rename events. */
static void on_workspaces_event(uv_fs_event_t *, const char *name, int events, int status)
{
    uint64_t key;
    if (status < 0 || !name || !store_parse_file_name(name, &key))
        server_check_state_directory();
    else if (!scheduler_defer_file_check(key) && (events == UV_CHANGE || !cache_matches_file(key)))
        events_publish_change(key, nullptr, true);
}

static void run_maintenance(uv_timer_t *timer)
{
    uint64_t now = uv_now(timer->loop), active_at = connections.active_at, keys[CACHE_ENTRIES_MAX];

    /* The watches may be unavailable, and miss mounts, remote changes and queue overflows. */
    server_check_state_directory();
    instances_attach_all();
    for (size_t i = cache_list_keys(keys); i-- > 0;)
        if (!cache_matches_file(keys[i]) && !scheduler_defer_file_check(keys[i]))
            events_publish_change(keys[i], nullptr, true);

    if (server.trimmed_at <= active_at) {
        server.trimmed_at = now;
        platform_trim_memory();
    }
    if (acceptor_has_running_clients() || connections.open_count > 0)
        server.had_clients_at = now;
    if (now - active_at >= server.idle_ms && now - server.had_clients_at >= server.idle_ms)
        begin_shutdown(&server.shutdown_timer);
}

static void start_monitoring(uv_loop_t *loop)
{
    uint64_t interval_ms = MIN(server.idle_ms, MAINTENANCE_INTERVAL_MS);
    char workspaces[PATH_MAX];

    server.had_clients_at = uv_now(loop);
    uv_timer_init(loop, &server.shutdown_timer);
    uv_timer_init(loop, &server.maintenance_timer);
    uv_timer_start(&server.maintenance_timer, run_maintenance, interval_ms, interval_ms);

    uv_fs_event_init(loop, &server.state_watch);
    uv_fs_event_start(&server.state_watch, on_state_event, daemon_dir.path, 0);
    int fd = server.path_watch_fd = platform_watch_paths(daemon_dir.path, daemon_dir.literal_path);
    if (fd >= 0 && uv_poll_init(loop, &server.path_watch, fd) == 0)
        uv_poll_start(&server.path_watch, UV_READABLE, on_path_event);
    uv_fs_event_init(loop, &server.workspaces_watch);
    if (path_join(workspaces, daemon_dir.path, WORKSPACES_NAME) == 0)
        uv_fs_event_start(&server.workspaces_watch, on_workspaces_event, workspaces, 0);
}

/* Returns a libuv status. */
static int start_handles(uv_loop_t *loop)
{
    int status = loop ? scheduler_init(stop_loop_if_drained) : UV_EMFILE;
    for (size_t i = 0; status == 0 && i < COUNT_OF(stop_signals); i++) {
        status = uv_signal_init(loop, &server.signals[i]);
        if (status == 0)
            status = uv_signal_start(&server.signals[i], on_signal, stop_signals[i]);
    }
    if (status < 0)
        return status;
    start_monitoring(loop);
    status = acceptor_start(daemon_dir.socket_fd);
    instances_init();
    return status;
}

int server_run(long idle_ms, struct error *err)
{
    server.idle_ms = idle_ms;
    int status = start_handles(uv_default_loop());
    if (status < 0)
        return fail(err, MRW_E_IO, "cannot start the daemon: %s", uv_strerror(status));
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);

    /* An edit that has timed out may still write, so then the lock is kept until process exit. */
    if (scheduler_count_running(JOB_EDIT, true) == 0)
        state_dir_release_lock();
    if (!server.state_dir_replaced)
        return 0;
    fail(err, MRW_E_STORAGE_UNAVAILABLE,
         "%s or an entry in it was removed, replaced or made accessible to other users",
         daemon_dir.path);
    return hint(err, "the next command starts a new daemon for the state directory");
}
