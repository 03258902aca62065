/* The environment of a confined command. */
#pragma once

#include "sandbox/sandbox.h"

extern char **environ;

/* getenv() for `envp`. */
const char *environment_get(char *const envp[], const char *name);
/* In a command that mrw started, sets `caller` to its mode and tool. Otherwise returns false. */
bool environment_read_caller(mrw_caller *caller);
/* Whether a temp or cache variable names a path in `directory`. `entries` is `size` bytes of
 * NUL-separated NAME=VALUE, followed by a NUL. */
bool environment_references_directory(const char *entries, size_t size, const char *directory);

/* Appends NAME=VALUE for the workspace, the state directory, the caller, and each temp or cache
 * variable of `envp` that does not name a writable path. Creates the directories that the new
 * values name. */
int sandbox_get_environment_changes(const struct grants *grants, char *const envp[],
                                    struct string_list *changes, struct error *err);
/* Appends `envp` to `out`, with those changes and then the optional `overrides` applied. */
int environment_build(const struct grants *grants, char *const envp[], char *const overrides[],
                      struct string_list *out, struct error *err);
