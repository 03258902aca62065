/* Locates the runner, the program that a provider executes to start a command. It starts
 * unconfined, so it is never looked up in PATH, where a confined command could replace it. */
#pragma once

#include <limits.h>

#include "sandbox/sandbox.h"

/* Stores the canonical path of `name` in the first system directory where no grant can modify it.
 * If it is not installed, stores /usr/bin/`name`, so that an argv can target another machine. */
int runner_find(const struct grants *grants, const char *name, char out[PATH_MAX],
                struct error *err);
/* Fails with `sandbox-unavailable` if a confined command could replace `path`. */
int runner_check(const struct grants *grants, const char *path, struct error *err);

extern const char *const run_failure_signatures[];

/* For mrw as the runner: appends its executable and `command`. Fails if it was not found. */
int argv_add_mrw(const char *command, const struct sandbox_config *sandbox,
                 struct string_list *argv, struct error *err);
/* The same, followed by the options that select the policy's mode and tool. */
int argv_add_mrw_with_caller(const char *command, const struct sandbox_config *sandbox,
                             struct string_list *argv, struct error *err);
/* Appends `mrw run` for `provider`, the optional `extra_option`, and "--". The command line names
 * the workspace, not its grants, and depends on no environment variable or cwd. */
int argv_add_run(const char *provider, const char *extra_option,
                 const struct sandbox_config *sandbox, struct string_list *argv, struct error *err);
