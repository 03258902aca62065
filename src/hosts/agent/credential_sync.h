/* Synchronizes the user's credential file, the profile's "login", with the agent's copy. A token
 * refresh invalidates the old token, so the other file would otherwise stop working. */
#pragma once

#include "hosts/agent/state_directory.h"

/* Writes refreshed "loginKeys" back to the user's file, and then updates the copy. No other data is
 * ever copied out of the state directory. */
int sync_credentials(const struct agent_state *state, struct error *err);
