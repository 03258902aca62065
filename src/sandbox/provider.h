/* A provider translates grants into one kernel's sandbox, and adds no rule of its own. */
#pragma once

#include "sandbox/sandbox.h"

struct child;
struct fd_list;

struct provider {
    const char *name;
    const char *const *denial_signatures, *const *failure_signatures; /* null-terminated */
    int failure_status;
    bool is_live; /* a running command's writable directories follow the policy */

    /* Fails with `sandbox-unavailable` unless the provider works on this machine. */
    int (*probe)(const struct sandbox_config *sandbox, struct error *err);
    /* Fails unless it supports the grants. Appends a line to `gaps` for each unenforced case. */
    int (*check_support)(const struct sandbox_config *sandbox, struct string_list *gaps,
                         struct error *err);
    /* Appends the runner and its arguments, including the "--" before the command. */
    int (*build_argv)(const struct sandbox_config *sandbox, struct string_list *argv,
                      struct error *err);

    /* Optional: the gap that check_support() lists if cross-directory renames fail, or nullptr. */
    const char *(*get_rename_gap)(void);
    /* Optional: build_argv() for a direct launch, which can pass descriptors to the runner. */
    int (*build_launch)(const struct sandbox_config *sandbox, struct string_list *argv,
                        struct fd_list *inherited, struct error *err);
    /* In-process providers only, with no prior probe(): confine the single-threaded calling
     * process, or start a confined child. Both may return PROVIDER_FATAL. */
    int (*confine_self)(const struct sandbox_config *sandbox, struct error *err);
    pid_t (*spawn_child)(const struct sandbox_config *sandbox, const struct child *child,
                         struct error *err);
};
