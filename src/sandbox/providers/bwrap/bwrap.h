/* The bwrap provider, and the parts of its argv that widen/ shares. */
#pragma once

#include "sandbox/provider.h"

extern const struct provider provider_bwrap;

/* The mrw command that replaces the "." of `--chdir .` with its cwd, saves the launch record, and
 * then executes bwrap. */
#define BWRAP_WRAPPER_COMMAND "expand-cwd"

constexpr int BWRAP_FAILURE_STATUS = 1;

/* For a printed argv: appends the wrapper, then `runner_count` elements of `runner`, then
 * `--chdir .`, so that the command starts in the cwd of the argv's process or not at all. */
int bwrap_add_runner(const struct sandbox_config *sandbox, char *const runner[],
                     size_t runner_count, struct string_list *argv, struct error *err);
/* Appends `option` and `fd`, and moves `fd` to `inherited`. Returns -1 if `fd` is negative. */
int bwrap_add_fd_option(const char *option, int fd, struct string_list *argv,
                        struct fd_list *inherited);
/* Fails unless bwrap's mounts can enforce `grants`. */
int bwrap_check_grants(const struct grants *grants, struct error *err);
/* Appends the mounts of the allows, pins and denies. Binds verified descriptors and adds them to
 * `inherited`, or binds by path if that is nullptr. */
int bwrap_add_mounts(const struct grants *grants, struct string_list *argv,
                     struct fd_list *inherited, struct error *err);
/* If the uid is 0, appends the options that prevent the command from removing those mounts. */
void bwrap_restrict_root(struct string_list *argv);
/* For an argv without a seccomp filter: appends the options that disable user namespaces, if the
 * grants have a deny and the options are usable on this machine. */
void bwrap_disable_userns(const struct sandbox_config *sandbox, struct string_list *argv);
/* Appends the gaps of an argv that has all of these options. */
void bwrap_add_gaps(const struct sandbox_config *sandbox, struct string_list *gaps);
