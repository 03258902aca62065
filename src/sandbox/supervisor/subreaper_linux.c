/* The proxy sends its signals over a socket to the supervisor, which is the command's parent, and
 * receives the exit status. */
#include "sandbox/supervisor/subreaper.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "sandbox/process/relay.h"
#include "sandbox/supervisor/supervisor.h"

struct exit_report {
    int status;
    int is_last; /* no descendant remains, so the supervisor also exits */
};

[[noreturn]] static void run_signal_proxy(pid_t supervisor, int socket_fd)
{
    /* Job control stops the process group, and the shell must see this process stop too. */
    sigset_t forwarded;
    memset(&forwarded, 0xff, sizeof forwarded); /* musl's sigfillset() omits glibc's SIGRTMIN. */
    sigdelset(&forwarded, SIGTSTP);
    sigdelset(&forwarded, SIGTTIN);
    sigdelset(&forwarded, SIGTTOU);
    if (supervisor_daemonize(socket_fd, socket_fd) < 0 ||
        sigprocmask(SIG_SETMASK, &forwarded, nullptr) < 0)
        _exit(STATUS_SANDBOX_FAILED);

    struct pollfd poll_fds[] = {{socket_fd, POLLIN, 0}, {signalfd(-1, &forwarded, 0), POLLIN, 0}};
    while (poll(poll_fds, COUNT_OF(poll_fds), -1) < 0 || !poll_fds[0].revents) {
        struct signalfd_siginfo info;
        if (!poll_fds[1].revents || read(poll_fds[1].fd, &info, sizeof info) != sizeof info ||
            info.ssi_signo == SIGCHLD)
            continue;
        struct received_signal received = {(int)info.ssi_signo, info.ssi_code, (pid_t)info.ssi_pid};
        send(socket_fd, &received, sizeof received, MSG_NOSIGNAL);
    }
    struct exit_report report;
    if (read(socket_fd, &report, sizeof report) != sizeof report)
        _exit(STATUS_SANDBOX_FAILED);
    /* The init process of many containers does not reap orphans. */
    if (report.is_last)
        waitpid(supervisor, nullptr, 0);
    _exit(relay_wait_status(report.status));
}

static void *run_notify_thread(void *params)
{
    supervisor_serve(params);
    return nullptr;
}

static void wait_for_command(pid_t command, int socket_fd, int signal_fd)
{
    struct pollfd poll_fds[] = {{socket_fd, POLLIN, 0}, {signal_fd, POLLIN, 0}};
    for (;;) {
        int status;
        for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (pid == command) {
                struct exit_report report = {status, waitpid(-1, nullptr, WNOHANG) < 0};
                send(socket_fd, &report, sizeof report, MSG_NOSIGNAL);
                return;
            }
        }
        if (poll(poll_fds, COUNT_OF(poll_fds), -1) < 0)
            continue;
        struct signalfd_siginfo info;
        if (poll_fds[1].revents && read(signal_fd, &info, sizeof info) < 0)
            continue;
        struct received_signal received;
        if (poll_fds[0].revents && read(socket_fd, &received, sizeof received) == sizeof received) {
            relay_signal(command, received);
        } else if (poll_fds[0].revents) { /* The proxy received SIGKILL. */
            kill(command, SIGKILL);
            return;
        }
    }
}

[[noreturn]] static void run_subreaper(const struct supervisor_params *params, pid_t command,
                                       int socket_fd)
{
    sigset_t sigchld_mask;
    sigemptyset(&sigchld_mask);
    sigaddset(&sigchld_mask, SIGCHLD);
    pthread_t thread;
    int signal_fd;
    if (setsid() < 0 || supervisor_daemonize(socket_fd, params->control_fd) < 0 ||
        (signal_fd = signalfd(-1, &sigchld_mask, 0)) < 0 ||
        pthread_create(&thread, nullptr, run_notify_thread, (void *)params) != 0) {
        kill(command, SIGKILL);
        _exit(STATUS_SANDBOX_FAILED);
    }
    wait_for_command(command, socket_fd, signal_fd);
    while (wait(nullptr) > 0 || errno == EINTR)
        continue;
    _exit(0);
}

int subreaper_start(const struct supervisor_params *params, struct error *err)
{
    int pair[2];
    if (supervisor_create_sockets(pair, err) < 0)
        return -1;
    AUTO_CLOSE int proxy_socket = pair[0], supervisor_socket = pair[1];

    /* Signals stay pending across the forks. The command gets the original mask and handler. */
    sigset_t all_signals, mask;
    struct sigaction saved_action;
    sigfillset(&all_signals);
    sigprocmask(SIG_SETMASK, &all_signals, &mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &saved_action);

    pid_t pid = fork();
    if (pid > 0)
        run_signal_proxy(pid, proxy_socket);
    if (pid == 0)
        pid = prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) < 0 ? -1 : fork();
    if (pid > 0)
        run_subreaper(params, pid, supervisor_socket);

    int result = pid < 0 ? fail_errno(err, "cannot start the supervisor") : 0;
    sigaction(SIGCHLD, &saved_action, nullptr);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    return result;
}
