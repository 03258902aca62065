/* mrw_confine() and mrw_widen() with struct error, for the CLI. */
#pragma once

#include <mrw/sandbox.h>

#include "base/error.h"

[[nodiscard]] mrw_command *workspace_confine(mrw_workspace *workspace, const mrw_caller *caller,
                                             mrw_sandbox_options options, char *const argv[],
                                             struct error *err);
[[nodiscard]] mrw_command *workspace_widen(mrw_workspace *workspace, const char *tool,
                                           char *const argv[], struct error *err);

DEFINE_CLEANUP(mrw_command *, mrw_command_free)
#define AUTO_COMMAND CLEANUP(mrw_command_freep)
