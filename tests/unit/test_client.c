/* Tests of the library's daemon connections: caching, fork, notifications and autostart. */
#include "support/fixture.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#undef fail
#include "client/channel.h"
#include "protocol/socket.h"

constexpr int EVENT_TIMEOUT_MS = 20000;

static void run_mrw(const char *arguments)
{
    setenv("ARGUMENTS", arguments, 1);
    run_shell("\"$MRW_EXECUTABLE\" -w app $ARGUMENTS >/dev/null 2>&1");
}

static void kill_daemon(void)
{
    run_shell("kill -KILL \"$(\"$MRW_EXECUTABLE\" daemon status --json | jq .pid)\" &&"
              "flock 3 3>>\"$MRW_HOME/mrw.lock\"");
}

/* Returns true if every check matches `expected_writable`. It repeats the check enough times to
 * enable the client's fast path. */
static bool check_lib_repeatedly(bool expected_writable)
{
    for (int i = 0; i < 50; i++)
        if ((mrw_check(workspace, nullptr, FIXTURE_PATH("lib/f"), nullptr) == 0) !=
            expected_writable)
            return false;
    return true;
}

static void assert_child_succeeded(pid_t child)
{
    int status;

    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void test_hot_cache_is_invalidated_before_the_next_call(void **state)
{
    (void)state;
    assert_true(check_lib_repeatedly(true));
    run_mrw("remove 1");
    assert_true(check_lib_repeatedly(false));
    run_mrw("add lib");
    assert_true(check_lib_repeatedly(true));
    kill_daemon();
    run_mrw("remove 1");
    assert_true(check_lib_repeatedly(false));
}

static void test_revocation_applies_to_parent_and_child_after_fork(void **state)
{
    int start_pipe[2];
    char byte;

    (void)state;
    assert_true(check_lib_repeatedly(true));
    assert_ok(pipe(start_pipe));
    pid_t child = fork();
    if (child == 0)
        _exit(read(start_pipe[0], &byte, 1) == 1 && check_lib_repeatedly(false) ? 0 : 1);

    run_mrw("remove 1");
    assert_true(check_lib_repeatedly(false));
    assert_int_equal(write(start_pipe[1], "", 1), 1);
    assert_child_succeeded(child);
    close(start_pipe[0]);
    close(start_pipe[1]);
}

static void test_child_does_not_consume_parent_notifications(void **state)
{
    (void)state;
    int fd = mrw_changes_fd(workspace, nullptr);
    run_mrw("alias 1 shared");
    pid_t child = fork();
    if (child == 0)
        _exit(mrw_changes_read(workspace, nullptr) > 0 && mrw_changes_fd(workspace, nullptr) == fd
                  ? 0
                  : 1);
    assert_child_succeeded(child);
    assert_int_equal(mrw_changes_read(workspace, nullptr), MRW_CHANGED_DISPLAY);
}

static int wait_for_changes(int epoll_fd)
{
    struct epoll_event event;

    assert_int_equal(epoll_wait(epoll_fd, &event, 1, EVENT_TIMEOUT_MS), 1);
    return mrw_changes_read(workspace, nullptr);
}

static void test_notifications_resume_after_daemon_crash_and_outage(void **state)
{
    int epoll_fd = epoll_create1(EPOLL_CLOEXEC), fd = mrw_changes_fd(workspace, nullptr);

    (void)state;
    assert_ok(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}));
    kill_daemon();
    run_shell("chmod 777 state");
    assert_int_equal(wait_for_changes(epoll_fd), -1);
    run_shell("chmod 700 state");
    assert_true(wait_for_changes(epoll_fd) & MRW_CHANGED_GRANTS);
    assert_ok(poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0));

    run_mrw("alias 1 shared");
    assert_int_equal(wait_for_changes(epoll_fd), MRW_CHANGED_DISPLAY);
    close(epoll_fd);
}

static void test_autostart_leaks_no_child_or_inheritable_descriptor(void **state)
{
    bool inheritable[64];

    (void)state;
    mrw_workspace_close(workspace);
    for (int fd = 0; fd < 64; fd++)
        inheritable[fd] = fcntl(fd, F_GETFD) == 0;
    kill_daemon();

    workspace = mrw_workspace_open(FIXTURE_PATH("app"), nullptr, nullptr);
    assert_non_null(workspace);
    assert_true(check_lib_repeatedly(true));
    assert_true(mrw_changes_fd(workspace, nullptr) >= 0);
    assert_int_equal(waitpid(-1, nullptr, WNOHANG), -1);
    for (int fd = 0; fd < 64; fd++)
        assert_int_equal(fcntl(fd, F_GETFD) == 0, inheritable[fd]);
}

static void test_a_host_that_ignores_sigchld_can_start_a_daemon(void **state)
{
    (void)state;
    kill_daemon();
    signal(SIGCHLD, SIG_IGN);
    int result = mrw_check(workspace, nullptr, FIXTURE_PATH("lib/f"), nullptr);
    signal(SIGCHLD, SIG_DFL);
    assert_ok(result);
}

static void test_write_to_closed_socket_raises_no_sigpipe(void **state)
{
    struct string_buffer line = {.data = "{}\n", .length = 3};
    struct error err;
    int socket_fds[2];

    (void)state;
    signal(SIGPIPE, SIG_DFL);
    assert_ok(socket_create_pair(socket_fds));
    close(socket_fds[1]);
    AUTO_CHANNEL struct channel channel = {.fd = socket_fds[0]};
    assert_int_equal(channel_send(&channel, &line, DEADLINE_NOW, &err), -1);
    assert_true(channel.lost);
}

static bool call_request(void)
{
    AUTO_FREE char *result = mrw_request(workspace, "scope", nullptr, nullptr);
    return result;
}

static bool call_set_alias(void)
{
    return mrw_set_alias(workspace, "1", "shared", nullptr) == 0;
}

static bool call_watch_open(void)
{
    mrw_watch *watch = mrw_watch_open(workspace, "1", nullptr, nullptr);
    bool opened = watch;
    mrw_watch_close(watch);
    return opened;
}

static bool call_changes_fd(void)
{
    return mrw_changes_fd(workspace, nullptr) >= 0;
}

struct daemon_call {
    bool (*function)(void);
    bool succeeded;
    atomic_bool returned;
};

static void *run_daemon_call(void *argument)
{
    struct daemon_call *call = argument;

    call->succeeded = call->function();
    call->returned = true;
    return nullptr;
}

static int count_sockets(void)
{
    struct stat status;
    int count = 0;

    for (int fd = 0; fd < 256; fd++)
        count += fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode);
    return count;
}

static pid_t get_daemon_pid(void)
{
    AUTO_FREE char *status = mrw_request(workspace, "status", nullptr, nullptr);

    assert_non_null(status);
    return (pid_t)strtol(strstr(status, "\"pid\":") + strlen("\"pid\":"), nullptr, 10);
}

static bool run_cached_calls(void)
{
    char *argv[] = {"true", nullptr};
    const mrw_caller unconfined = {.mode = MRW_MODE_DANGER_FULL_ACCESS};
    int status = -1;

    mrw_command *command = mrw_confine(workspace, &unconfined, nullptr, argv, nullptr);
    pid_t child = mrw_spawn(workspace, &unconfined, nullptr, argv, nullptr);
    bool succeeded =
        child > 0 && waitpid(child, &status, 0) == child && status == 0 && command &&
        check_lib_repeatedly(true) && mrw_has_records(workspace, nullptr) == 1 &&
        mrw_write(workspace, nullptr, FIXTURE_PATH("lib/f"), "x", 1, nullptr, nullptr) == 0;
    mrw_command_free(command);
    return succeeded;
}

/* Runs `function` on a thread while the daemon is suspended, and the cached calls once that thread
 * has opened a socket. They must return first. `shell_command` runs after the suspension. */
static void assert_cached_calls_do_not_block(bool (*function)(void), const char *shell_command)
{
    struct daemon_call call = {.function = function};
    pid_t daemon_pid = get_daemon_pid();
    char wait_for_stop[128];
    pthread_t thread;

    assert_true(run_cached_calls());
    int socket_count = count_sockets();
    assert_ok(kill(daemon_pid, SIGSTOP));
    snprintf(wait_for_stop, sizeof(wait_for_stop),
             "until grep -q '^State:.T' /proc/%d/status; do sleep 0.01; done", daemon_pid);
    run_shell(wait_for_stop);
    run_shell(shell_command);
    assert_ok(pthread_create(&thread, nullptr, run_daemon_call, &call));
    while (count_sockets() == socket_count && !call.returned)
        usleep(1000);

    bool cached_calls_succeeded = run_cached_calls(), returned_first = call.returned;
    kill(daemon_pid, SIGCONT);
    assert_ok(pthread_join(thread, nullptr));
    assert_false(returned_first);
    assert_true(cached_calls_succeeded);
    assert_true(call.succeeded);
}

static void test_cached_calls_do_not_wait_for_another_threads_daemon_call(void **state)
{
    (void)state;
    /* A long timeout, so that load can't end the pending call early. */
    mrw_workspace_close(workspace);
    setenv("MRW_TIMEOUT_MS", "20000", 1);
    workspace = mrw_workspace_open(FIXTURE_PATH("app"), nullptr, nullptr);
    unsetenv("MRW_TIMEOUT_MS");

    assert_cached_calls_do_not_block(call_request, "true");
    assert_cached_calls_do_not_block(call_set_alias, "true");
    assert_cached_calls_do_not_block(call_watch_open, "true");
    assert_cached_calls_do_not_block(call_changes_fd, "true");
    /* Without a socket file, the call retries autostart until the suspended daemon exits. */
    assert_cached_calls_do_not_block(call_request, "rm state/mrw.sock");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_hot_cache_is_invalidated_before_the_next_call),
        FIXTURE_TEST(test_revocation_applies_to_parent_and_child_after_fork),
        FIXTURE_TEST(test_child_does_not_consume_parent_notifications),
        FIXTURE_TEST(test_notifications_resume_after_daemon_crash_and_outage),
        FIXTURE_TEST(test_autostart_leaks_no_child_or_inheritable_descriptor),
        FIXTURE_TEST(test_a_host_that_ignores_sigchld_can_start_a_daemon),
        FIXTURE_TEST(test_cached_calls_do_not_wait_for_another_threads_daemon_call),
        cmocka_unit_test(test_write_to_closed_socket_raises_no_sigpipe),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
