/* The instruction file in an agent's state directory. */
#pragma once

#include "hosts/agent/state_directory.h"

const char *context_file_get_name(const struct agent_profile *profile);
/* Writes the user's own instructions, followed by the workspace's `context`. */
int context_file_write(const struct agent_state *state, const char *context, struct error *err);
