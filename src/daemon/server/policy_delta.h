/* The paths whose access a change of a workspace's records alters. The functions compare rules, not
 * record states, so they access no file system. */
#pragma once

#include "base/string_list.h"
#include "policy/policy.h"

/* Empty when zero-initialized. */
struct policy_delta {
    struct string_list narrowed, widened; /* directories */
    struct string_list closed_sockets, opened_sockets;
};

#define AUTO_POLICY_DELTA CLEANUP(policy_delta_clear)
void policy_delta_clear(struct policy_delta *delta);

/* Adds the differences between the policies of `before` and `after` for `caller`. */
int policy_delta_add(struct policy_delta *delta, const struct config *before,
                     const struct config *after, const mrw_caller *caller, struct error *err);
/* The same for every mode and tool. */
int policy_delta_add_all_callers(struct policy_delta *delta, const struct config *before,
                                 const struct config *after, struct error *err);
/* Adds each of `paths` that `config` does not grant to `caller`, as if it had just been revoked.
 * With `only_foreign`, adds only the paths within a foreign deny. */
int policy_delta_add_revoked(struct policy_delta *delta, const struct string_list *paths,
                             const struct config *config, const mrw_caller *caller,
                             bool only_foreign, struct error *err);
