/* Starts a supervisor, and sends it seccomp listeners. */
#include "sandbox/supervisor/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/packet.h"
#include "sandbox/linux/capabilities.h"
#include "sandbox/linux/sysctl.h"
#include "sandbox/process/spawn.h"
#include "sandbox/runner.h"
#include "sandbox/spawn_cache.h"
#include "sandbox/supervisor/subreaper.h"

int supervisor_check_proc(struct error *err)
{
    char self[16] = "";
    if (readlink("/proc/self", self, sizeof self - 1) < 0 || strtol(self, nullptr, 10) != getpid())
        return fail_unavailable(err, "/proc is not mounted for this PID namespace");
    return 0;
}

int supervisor_get_ptrace_requirement(struct error *err)
{
    if (supervisor_check_proc(err) < 0)
        return -1;
    int scope = read_sysctl("/proc/sys/kernel/yama/ptrace_scope");
    if (scope == 0 || (scope <= 2 && has_capability(CAP_SYS_PTRACE)))
        return PTRACE_ANY_PROCESS;
    if (scope == 1)
        return PTRACE_ANCESTOR_ONLY;
    fail_unavailable(err, "cannot supervise metadata: kernel.yama.ptrace_scope is %d", scope);
    return hint(err, "set ptrace_scope to 1, or allow user namespaces for the native provider");
}

int supervisor_daemonize(int keep_fd, int other_keep_fd)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);

    int low = keep_fd < other_keep_fd ? keep_fd : other_keep_fd;
    int high = keep_fd < other_keep_fd ? other_keep_fd : keep_fd;
    if ((low > 0 && close_range(0, low - 1, 0) < 0) ||
        (high > low + 1 && close_range(low + 1, high - 1, 0) < 0) ||
        close_range(high + 1, ~0U, 0) < 0)
        return -1;
    static const int resources[] = {SUPERVISOR_RESOURCES};
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        struct rlimit limit;
        if (getrlimit(resources[i], &limit) == 0)
            setrlimit(resources[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
    }
    return chdir("/") < 0 ? -1 : prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
}

/* The supervisor is a grandchild, so that the command has no child that it did not start. */
static int fork_supervisor(const void *context, struct error *err)
{
    const struct supervisor_params *params = context;
    pid_t pid = setsid() < 0 ? -1 : fork();
    if (pid != 0)
        return pid < 0 ? fail_errno(err, "cannot start the supervisor") : 0;
    if (supervisor_daemonize(params->control_fd, params->control_fd) == 0)
        supervisor_serve(params);
    _exit(0);
}

int supervisor_create_sockets(int pair[2], struct error *err)
{
    int result = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair);
    return result < 0 ? fail_errno(err, "cannot create a socket for the supervisor") : 0;
}

/* `mrw supervise` reads the configuration from stdin. Its stdout is the control socket. */
static int spawn_supervisor(const struct sandbox_config *sandbox, struct error *err)
{
    AUTO_STRING_LIST struct string_list argv = {};
    if (argv_add_mrw_with_caller("supervise", sandbox, &argv, err) < 0)
        return -1;

    const char *json = sandbox->cache->config_json;
    int pair[2];
    AUTO_CLOSE int json_fd = create_memory_file(json, strlen(json), err);
    if (json_fd < 0 || supervisor_create_sockets(pair, err) < 0)
        return -1;
    AUTO_CLOSE int client_fd = pair[0], server_fd = pair[1];

    struct child child = {argv.items, environ, .stdio = (const int[]){json_fd, server_fd, json_fd}};
    pid_t pid = child_start(&child, nullptr, nullptr, err);
    if (pid < 0)
        return error_set_code(err, MRW_E_SANDBOX_UNAVAILABLE);
    /* If the host reaps this child first, supervisor_send_listener() detects a failure instead. */
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    if (status == 0)
        return take_fd(&client_fd);
    fail_unavailable(err, "`%s supervise` failed", sandbox->executable);
    return hint(err, "check that the executable and the library have the same version");
}

int supervisor_detach(const struct policy *policy, int control_fd, struct error *err)
{
    return run_in_child(fork_supervisor, &(struct supervisor_params){policy, control_fd}, err);
}

int supervisor_start(const struct policy *policy, enum ptrace_requirement requirement,
                     struct error *err)
{
    int pair[2];
    if (supervisor_create_sockets(pair, err) < 0)
        return -1;
    AUTO_CLOSE int client_fd = pair[0], server_fd = pair[1];
    int result = requirement == PTRACE_ANCESTOR_ONLY
                     ? subreaper_start(&(struct supervisor_params){policy, server_fd}, err)
                     : supervisor_detach(policy, server_fd, err);
    return result < 0 ? -1 : take_fd(&client_fd);
}

int supervisor_connect_shared(const struct sandbox_config *sandbox, struct error *err)
{
    struct spawn_cache *cache = sandbox->cache;
    pthread_mutex_lock(&cache->lock);
    struct pollfd control = {cache->control_fd, POLLOUT, 0};
    if (poll(&control, 1, 0) != 1 || control.revents != POLLOUT) {
        close_fd(&cache->control_fd);
        cache->control_fd = spawn_supervisor(sandbox, err);
    }
    /* The duplicate is not a standard descriptor, and no other thread can close it. */
    int copy = -1;
    if (cache->control_fd >= 0 && (copy = fcntl(cache->control_fd, F_DUPFD_CLOEXEC, 3)) < 0)
        error_set_errno(err, "cannot duplicate the supervisor's socket");
    pthread_mutex_unlock(&cache->lock);
    return copy;
}

int supervisor_send_listener(int control_fd, int listener, struct error *err)
{
    struct packet packet = {.fds = {listener}, .fd_count = 1};
    if (packet_send(control_fd, &packet, MSG_DONTWAIT) < 0)
        return fail_unavailable_errno(err, "cannot send the listener to the supervisor");
    return 0;
}
