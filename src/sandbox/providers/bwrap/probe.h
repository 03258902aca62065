/* The platform-specific parts of the bwrap provider. */
#pragma once

#include "sandbox/process/spawn.h"

/* Options that older versions of bwrap lack. */
constexpr int BWRAP_HAS_BIND_FD = 1 << 0;
constexpr int BWRAP_HAS_DISABLE_USERNS = 1 << 1;

/* Test-runs `runner` with the sandbox `flags`. Returns its BWRAP_HAS_ flags (cached), or -1. */
int bwrap_probe_features(const char *runner, unsigned flags, struct error *err);
/* Appends --args with a descriptor for `arguments`, and --seccomp with one for the base filter. */
int bwrap_add_input_files(const struct string_list *arguments, struct string_list *argv,
                          struct fd_list *inherited, struct error *err);
/* Appends --cap-add for the capabilities that root needs in other users' directories. */
void bwrap_add_file_capabilities(struct string_list *argv);
