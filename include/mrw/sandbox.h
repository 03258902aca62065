/* Runs commands in a sandbox that allows writes to the same paths as the fence. */
#ifndef MRW_SANDBOX_H
#define MRW_SANDBOX_H

#include <mrw/workspace.h>
#include <sys/types.h>

#define MRW_NO_NETWORK 1u
#define MRW_REQUIRE_FULL 2u /* reject a provider whose enforcement is partial */

typedef struct mrw_sandbox_options {
    const char *provider; /* NULL or "auto": the first available one that supports the policy */
    unsigned flags;
} mrw_sandbox_options;

/* A confined command line: under the "native" provider it follows later changes of the grants, and
 * under others it does not. Only the library allocates one, so later versions may append fields.
 * Every list is NULL-terminated. */
typedef struct mrw_command {
    char *const *argv;
    const char *provider;            /* the provider's name, or "none" if no sandbox is needed */
    bool full;                       /* enforcement is full; otherwise see `gaps` */
    char *const *gaps;               /* the restrictions that are not enforced */
    char *const *denial_signatures;  /* stderr substrings of a denial; case-insensitive */
    char *const *failure_signatures; /* stderr substrings of a runner failure before exec */
    int failure_status;              /* the exit status of such a failure; 0 if unspecified */
    const char *notice;              /* a one-line list of unavailable roots, or NULL */
} mrw_command;

/* Returns a command line that runs `argv` in the sandbox. In danger-full-access mode with no
 * denies, it is `argv` unchanged and `provider` is "none". `options` may be NULL. */
MRW_API mrw_command *mrw_confine(mrw_workspace *workspace, const mrw_caller *caller,
                                 const mrw_sandbox_options *options, char *const argv[],
                                 mrw_error **error);

/* Adds this workspace's grants to `argv`, a host's single-root sandbox command line, and preserves
 * its dialect and mode. If the workspace has no records, returns `argv` unchanged. */
MRW_API mrw_command *mrw_widen(mrw_workspace *workspace, const char *tool, char *const argv[],
                               mrw_error **error);

/* NULL is ignored. */
MRW_API void mrw_command_free(mrw_command *command);

typedef struct mrw_spawn_options {
    mrw_sandbox_options sandbox;
    const char *cwd;   /* NULL inherits the host's working directory */
    char *const *envp; /* NULL inherits the host's environment */
    const int *stdio;  /* stdin, stdout and stderr; NULL or -1 inherits the host's */
} mrw_spawn_options;

/* Starts `argv` as a confined child, which inherits only stdin, stdout and stderr. Safe in a
 * multithreaded host, regardless of its memory size. Returns the pid for waitpid(), or -1 if the
 * command did not start. `options` may be NULL. */
MRW_API pid_t mrw_spawn(mrw_workspace *workspace, const mrw_caller *caller,
                        const mrw_spawn_options *options, char *const argv[], mrw_error **error);

#endif
