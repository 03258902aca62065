/* spawn-host PROVIDER [OPTION...] -- COMMAND...
 *
 * Starts COMMAND through mrw_spawn() in the workspace of the cwd, and exits with its status. The
 * host has an open descriptor, an ignored signal and a blocked signal that COMMAND must not
 * inherit.
 *
 *   cwd=DIR  env=NAME=VALUE  out=FILE  swap (stdout and stderr)  read-only  no-network
 *   concurrent  spawns COMMAND repeatedly from several threads
 *   repeat      spawns COMMAND once per line of stdin, with the same handle */
#include <fcntl.h>
#include <mrw/mrw.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "base/cleanup.h"

constexpr int THREAD_COUNT = 4;
constexpr int SPAWNS_PER_THREAD = 10;
constexpr int EXIT_NOT_STARTED = 99;

static mrw_workspace *workspace;
static mrw_caller caller;
static mrw_spawn_options options;
static char **command;

static int spawn_and_wait(void)
{
    mrw_error *error;
    pid_t pid = mrw_spawn(workspace, &caller, &options, command, &error);
    if (pid < 0) {
        fprintf(stderr, "%s: %s\n", mrw_code_name(mrw_error_code(error)), mrw_error_message(error));
        mrw_error_free(error);
        return EXIT_NOT_STARTED;
    }
    int status;
    if (waitpid(pid, &status, 0) != pid)
        abort();
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void *spawn_repeatedly(void *failures)
{
    for (int i = 0; i < SPAWNS_PER_THREAD; i++)
        *(int *)failures += spawn_and_wait() != 0;
    return nullptr;
}

static int spawn_concurrently(void)
{
    pthread_t threads[THREAD_COUNT];
    int failures[THREAD_COUNT] = {0}, total = 0;
    for (int i = 0; i < THREAD_COUNT; i++)
        pthread_create(&threads[i], nullptr, spawn_repeatedly, &failures[i]);
    for (int i = 0; i < THREAD_COUNT; i++) {
        pthread_join(threads[i], nullptr);
        total += failures[i];
    }
    return total;
}

static int spawn_for_each_line(void)
{
    for (char line[16]; fgets(line, sizeof line, stdin);)
        dprintf(STDOUT_FILENO, "status %d\n", spawn_and_wait());
    return 0;
}

static void set_up_noninheritable_state(void)
{
    sigset_t blocked_signals;
    sigemptyset(&blocked_signals);
    sigaddset(&blocked_signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked_signals, nullptr);
    signal(SIGPIPE, SIG_IGN);
    dup2(STDERR_FILENO, 42);
}

int main(int argc, char *argv[])
{
    static char *environment[2];
    static int stdio[3] = {-1, -1, -1};
    int (*run)(void) = spawn_and_wait;
    options = (mrw_spawn_options){.sandbox.provider = argv[1], .stdio = stdio};
    for (command = argv + 2; command < argv + argc && strcmp(*command, "--") != 0; command++) {
        char *value = *command;
        const char *option = strsep(&value, "=");
        if (strcmp(option, "cwd") == 0) {
            options.cwd = value;
        } else if (strcmp(option, "env") == 0) {
            environment[0] = value;
            options.envp = environment;
        } else if (strcmp(option, "out") == 0 && value) {
            stdio[1] = open(value, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
        } else if (strcmp(option, "swap") == 0) {
            stdio[1] = STDERR_FILENO;
            stdio[2] = STDOUT_FILENO;
        } else if (strcmp(option, "read-only") == 0) {
            caller.mode = MRW_MODE_READ_ONLY;
        } else if (strcmp(option, "no-network") == 0) {
            options.sandbox.flags = MRW_NO_NETWORK;
        } else {
            run = strcmp(option, "concurrent") == 0 ? spawn_concurrently : spawn_for_each_line;
        }
    }
    command++;

    AUTO_FREE char *primary = getcwd(nullptr, 0);
    AUTO_FREE char *executable = nullptr;
    if (asprintf(&executable, "%s/bin/mrw", getenv("MRW_BUILD")) < 0 ||
        !(workspace =
              mrw_workspace_open(primary, &(mrw_options){.executable = executable}, nullptr)))
        abort();
    set_up_noninheritable_state();
    int status = run();
    if (waitpid(-1, nullptr, WNOHANG | __WALL) != -1)
        abort(); /* The library leaked a child process. */
    mrw_workspace_close(workspace);
    return status;
}
