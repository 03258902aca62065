#include "sandbox/process/relay.h"

#include <signal.h>
#include <sys/wait.h>

static bool is_terminal_signal(struct received_signal received)
{
    /* `sender` is also 0 for a process outside this PID namespace. */
    if (received.sender != 0 || received.code == SI_USER || received.code == SI_QUEUE)
        return false;
    return received.number == SIGINT || received.number == SIGQUIT || received.number == SIGTSTP ||
           received.number == SIGWINCH;
}

void relay_signal(pid_t command, struct received_signal received)
{
    /* The command may have signalled only this process, so a termination request is never lost. */
    bool is_termination = received.number == SIGHUP || received.number == SIGTERM;
    if (is_termination || (received.sender != command && !is_terminal_signal(received)))
        kill(command, received.number);
}

int relay_wait_status(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, WTERMSIG(status));
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &mask, nullptr);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status); /* The init process of a PID namespace ignores raise(). */
}
