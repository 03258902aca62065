/* Starts a confined command under the provider `name`: see providers.h. */
#pragma once

#include "sandbox/sandbox.h"

struct command_spec {
    char *const *argv;
    char *const *envp;      /* the base environment; nullptr: that of this process */
    char *const *variables; /* NAME=VALUE overrides; may be nullptr */
    /* From workspace_dup_config_fd(). If it is 0 or -1, a command that could keep a revoked grant
     * is started only after the config has been fetched again, which costs a round trip. */
    int config_fd;
};

/* How often a launch is attempted if it fails with MRW_E_STALE. */
constexpr int LAUNCH_ATTEMPTS_MAX = 100;

/* Replaces this single-threaded process with the command. On failure, returns a STATUS_ constant;
 * the process may then be partly confined, and must only report `err` and exit. */
int sandbox_exec(const struct sandbox_config *sandbox, const char *name,
                 const struct command_spec *command, struct error *err);
/* Implements mrw_spawn(). `cwd` and `stdio` may be nullptr. After MRW_E_STALE, the caller
 * retries with the current config. */
pid_t sandbox_spawn(const struct sandbox_config *sandbox, const char *name,
                    const struct command_spec *command, const char *cwd, const int *stdio,
                    struct error *err);
