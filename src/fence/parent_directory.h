/* Opens the parent directory of a checked path without following symlinks, so that an operation
 * applies to exactly the path that the policy allowed. */
#pragma once

#include "fence/access_check.h"

/* How often a path is resolved again if a symlink appears between the check and the open. */
constexpr int RESOLVE_ATTEMPTS_MAX = 16;

struct fence_target {
    int parent;
    int lock;         /* the locked descriptor of the parent directory, or -1 */
    const char *name; /* points into `decision.path` */
    struct access_decision decision;
};

/* Does not initialize the path buffers, because they are large. */
#define DECLARE_TARGET(variable)                        \
    CLEANUP(target_close) struct fence_target variable; \
    (variable).parent = (variable).lock = -1

/* With MRW_PARENTS in `flags`, creates missing ancestors. */
[[nodiscard]] int target_open(struct fence_target *target, const struct policy *policy,
                              const char *path, enum access_kind kind, unsigned flags,
                              struct error *err);
/* Excludes other guarded writers of the directory, in any process, until target_close(). */
int target_lock(struct fence_target *target, struct error *err);
void target_close(struct fence_target *target);

/* Fails if canonical `path` is in a missing primary or root, which MRW_PARENTS must not create. */
int check_root_exists(const struct config *config, const char *path, struct error *err);
