/* For a process that its caller treats as the command: relays signals to the command, and the
 * command's exit status to the caller. The two processes share a process group. */
#pragma once

#include <sys/types.h>

/* The si_signo, si_code and si_pid of a signal that the relaying process has received. */
struct received_signal {
    int number, code;
    pid_t sender;
};

/* Sends the signal to `command`, unless it was sent to their process group by the terminal or by
 * `command`. Only the parent of `command` may call this, because any other process would race with
 * pid reuse. Async-signal-safe. */
void relay_signal(pid_t command, struct received_signal received);

/* Raises the signal that terminated the command, or else returns the status to exit with. */
int relay_wait_status(int status);
