/* Internal functions of a workspace handle, for the rest of the library and for the CLI. */
#pragma once

#include <mrw/workspace.h>

#include "client/client.h"
#include "lib/error.h"
#include "policy/policy.h"
#include "sandbox/spawn_cache.h"

/* `primary` is canonical; `search` is as for client_request_config(). */
[[nodiscard]] mrw_workspace *workspace_open(const char *primary, char *const search[],
                                            const mrw_options *options, struct error *err);
DEFINE_CLEANUP(mrw_workspace *, mrw_workspace_close)
#define AUTO_WORKSPACE CLEANUP(mrw_workspace_closep)

/* A counted reference to a config and one of its policies. They stay valid until it is released,
 * even if the workspace changes. Zero-initialize it before use. */
struct policy_ref {
    const struct config *config;
    const struct policy *policy;
    struct spawn_cache *spawn_cache;
    struct config_snapshot *snapshot;
    bool owns_policy; /* `policy` and `spawn_cache` are not cached in `snapshot` */
};

#define AUTO_POLICY_REF CLEANUP(policy_ref_release)

/* `caller` may be NULL. Allocates nothing while the records are unchanged. */
int workspace_get_policy(mrw_workspace *workspace, const mrw_caller *caller, struct policy_ref *ref,
                         struct error *err);
void policy_ref_release(struct policy_ref *ref);
/* client_dup_config_fd() for the config of `ref`. Returns -1 if that is already stale. */
[[nodiscard]] int workspace_dup_config_fd(mrw_workspace *workspace, const struct policy_ref *ref);

/* Like RETURN_EXPORTED(), but `call` may also use `ref`. Returns `failure` if there is no policy.
 */
#define RETURN_WITH_POLICY(caller, failure, call) \
    AUTO_POLICY_REF struct policy_ref ref = {};   \
    RETURN_EXPORTED(workspace_get_policy(workspace, caller, &ref, &err) < 0 ? (failure) : (call))

/* Sets "primary" in `params`, calls `method` and frees `params`. NULL `params` means no-memory. */
cJSON *workspace_call(mrw_workspace *workspace, const char *method, cJSON *params,
                      struct error *err);
/* Like workspace_call(), but keeps the connection open in `channel`. */
cJSON *workspace_open_channel(mrw_workspace *workspace, const char *method, cJSON *params,
                              struct channel *channel, struct error *err);
const char *workspace_get_executable(mrw_workspace *workspace, struct error *err);
