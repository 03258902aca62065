/* The supervisor of the landlock provider. No Landlock ABI restricts a file's mode, owner, times or
 * attributes, so seccomp forwards those calls to this process. It opens the target, checks that
 * descriptor with the fence, and performs the change through it. The kernel never resumes a call,
 * so a command cannot alter the arguments after the check.
 *
 * The supervisor is outside the command's Landlock domain, so the command cannot trace it. If it
 * exits, the calls fail with ENOSYS. Linux only. */
#pragma once

#include "sandbox/sandbox.h"

/* Which processes may read a command's memory. */
enum ptrace_requirement {
    PTRACE_ANY_PROCESS,
    PTRACE_ANCESTOR_ONLY, /* Yama's ptrace_scope is 1 */
};

/* Fails with `sandbox-unavailable` unless /proc shows the pids that this process sees. */
int supervisor_check_proc(struct error *err);
/* Returns the requirement, or fails with `sandbox-unavailable` if no supervisor can meet it. */
int supervisor_get_ptrace_requirement(struct error *err);

/* Forks a supervisor from this single-threaded process, and returns its control socket. With
 * PTRACE_ANCESTOR_ONLY, returns in a new process: see subreaper.h. */
[[nodiscard]] int supervisor_start(const struct policy *policy, enum ptrace_requirement requirement,
                                   struct error *err);
/* For a host, which may be large and multithreaded: returns the control socket of the supervisor in
 * `sandbox->cache`, and starts `mrw supervise` if none is running. */
[[nodiscard]] int supervisor_connect_shared(const struct sandbox_config *sandbox,
                                            struct error *err);
/* Starts a supervisor that is not a child of this single-threaded process. */
int supervisor_detach(const struct policy *policy, int control_fd, struct error *err);
/* Sends the listener of a seccomp filter. Does not allocate. */
int supervisor_send_listener(int control_fd, int listener, struct error *err);

int supervisor_create_sockets(int pair[2], struct error *err);
/* The resource limits that bind a supervisor, or that its user namespace applies to all commands.
 */
#define SUPERVISOR_RESOURCES                                                                       \
    RLIMIT_NOFILE, RLIMIT_FSIZE, RLIMIT_AS, RLIMIT_DATA, RLIMIT_CPU, RLIMIT_NPROC, RLIMIT_MEMLOCK, \
        RLIMIT_SIGPENDING, RLIMIT_MSGQUEUE
/* Blocks signals, closes all other descriptors, raises soft limits, changes to "/", and disables
 * tracing. */
int supervisor_daemonize(int keep_fd, int other_keep_fd);
