/* The unconfined parent process of a running agent. */
#pragma once

#include "hosts/agent/launch.h"

/* Populates the state directory with the user's settings and credentials, and with `context`. */
int agent_state_populate(const struct agent_state *state, const char *context, struct error *err);
/* Runs the agent and synchronizes its credentials until it exits. Then adds a notice for each
 * project settings file that has changed. Returns the wait status, or -1. If the agent cannot be
 * started, the child returns -1 instead, with its exit status in `*failed_status`. */
int agent_launch_run(struct agent_launch *launch, const char *provider, int *failed_status,
                     struct error *err);
