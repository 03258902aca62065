/* A confined child process that runs actions on request, so that thousands of them need only one
 * launch. It makes ordinary system calls, with the same rights as any other command. */
#pragma once

#include <sys/types.h>

#include "parity/operations.h"
#include "policy/grants.h"

struct worker_process {
    pid_t pid;     /* 0 if it is not running */
    int socket_fd; /* connected to the child's stdin and stdout */
};

#define AUTO_WORKER_PROCESS CLEANUP(worker_process_stop)

/* Starts a worker with `mrw run` and waits for its handshake. `grants` are those of `caller`, whose
 * tool is not null. If the worker exits first, fails with sandbox-unavailable and its stderr. */
int worker_process_start(struct worker_process *worker, const struct grants *grants,
                         const char *provider, const mrw_caller *caller, struct error *err);
/* For a worker that the caller started. Returns whether it reached worker_process_serve(). */
bool worker_process_receive_handshake(const struct worker_process *worker);
/* Returns the result of run_syscall_action() in the worker, or -1. */
int worker_process_run_action(const struct worker_process *worker, enum action action,
                              const char *path, const char *other, struct error *err);
void worker_process_stop(struct worker_process *worker);

/* The worker's main loop. Responds to requests on stdin until end of file. */
int worker_process_serve(struct error *err);
