/* Computes the command line, environment and sandbox of an agent. */
#pragma once

#include "hosts/agent/state_directory.h"
#include "lib/workspace.h"
#include "sandbox/providers/providers.h"
#include "sandbox/sandbox.h"

struct launch_request {
    const char *name;
    const struct agent_profile *profile;
    char *const *arguments; /* the user's arguments; null-terminated */
    const char *cwd;        /* canonical, within the primary */
    mrw_caller caller;
    mrw_sandbox_options sandbox;
    bool writable_settings; /* do not protect settings that are inside a root */
};

struct agent_launch {
    struct agent_state state;
    struct config *config; /* the workspace's records, plus the transient records of this run */
    struct policy *policy;
    struct grants grants;
    struct sandbox_config sandbox;
    struct provider_choice selection;
    struct string_buffer context;
    struct string_list argv, variables, notices;
    struct string_list project_settings; /* files to check for changes; they need not exist */
};

#define AUTO_LAUNCH CLEANUP(agent_launch_clear)

/* Fills zero-initialized `launch`. Creates the state directory, since a grant requires it. */
int agent_launch_prepare(mrw_workspace *workspace, const struct launch_request *request,
                         struct agent_launch *launch, struct error *err);
void agent_launch_clear(struct agent_launch *launch);
