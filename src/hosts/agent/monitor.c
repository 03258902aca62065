/* The monitor forwards signals to the agent and stops when the agent stops, so that job control
 * treats the two as one process. */
#include "hosts/agent/monitor.h"

#include <signal.h>
#include <sys/wait.h>

#include "hosts/agent/context_file.h"
#include "hosts/agent/credential_sync.h"
#include "hosts/agent/settings_changes.h"
#include "sandbox/process/relay.h"
#include "sandbox/providers/launch.h"

constexpr int SYNC_INTERVAL_S = 1;

static const int FORWARDED_SIGNALS[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                        SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT};

static volatile sig_atomic_t agent_pid;

static void forward_signal(int number, siginfo_t *info, void *)
{
    int saved_errno = errno;
    if (agent_pid > 0)
        relay_signal(agent_pid, (struct received_signal){number, info->si_code, info->si_pid});
    errno = saved_errno;
}

static void interrupt_wait(int)
{
}

/* Returns the wait status, or -1. */
static int wait_for_agent(const struct agent_state *state, struct error *err)
{
    for (int status;;) {
        alarm(SYNC_INTERVAL_S);
        pid_t pid = waitpid(agent_pid, &status, WUNTRACED);
        if (pid < 0 && errno != EINTR)
            return fail_errno(err, "cannot wait for the agent");
        alarm(0);
        if (pid > 0 && !WIFSTOPPED(status))
            return status;
        /* Only a failure of the final synchronization is reported. */
        sync_credentials(state, nullptr);
        if (pid > 0)
            raise(SIGSTOP);
    }
}

int agent_state_populate(const struct agent_state *state, const char *context, struct error *err)
{
    if (agent_state_import_settings(state, err) < 0 || context_file_write(state, context, err) < 0)
        return -1;
    return sync_credentials(state, err);
}

int agent_launch_run(struct agent_launch *launch, const char *provider, int *failed_status,
                     struct error *err)
{
    ENSURE_ERROR(err);
    AUTO_SETTINGS_SNAPSHOT struct settings_snapshot snapshot = {};
    settings_snapshot_init(&snapshot, launch);

    sigset_t forwarded, inherited;
    sigemptyset(&forwarded);
    for (size_t i = 0; i < COUNT_OF(FORWARDED_SIGNALS); i++)
        sigaddset(&forwarded, FORWARDED_SIGNALS[i]);
    sigprocmask(SIG_BLOCK, &forwarded, &inherited);
    signal(SIGCHLD, SIG_DFL);
    agent_pid = fork();
    if (agent_pid > 0) {
        struct sigaction action = {.sa_sigaction = forward_signal,
                                   .sa_flags = SA_SIGINFO | SA_RESTART};
        for (size_t i = 0; i < COUNT_OF(FORWARDED_SIGNALS); i++)
            sigaction(FORWARDED_SIGNALS[i], &action, nullptr);
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt_wait}, nullptr);
    }
    sigprocmask(SIG_SETMASK, &inherited, nullptr);
    if (agent_pid < 0)
        return fail_errno(err, "cannot start the agent");
    if (agent_pid == 0) {
        struct command_spec job = {.argv = launch->argv.items,
                                   .variables = launch->variables.items};
        *failed_status = sandbox_exec(&launch->sandbox, provider, &job, err);
        return -1;
    }

    int status = wait_for_agent(&launch->state, err);
    agent_pid = 0;
    if (status >= 0 && sync_credentials(&launch->state, err) < 0)
        strlist_add(&launch->notices, err->message);
    settings_report_changes(&snapshot, launch);
    return status;
}
