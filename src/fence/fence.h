/* File operations that obey a policy. include/mrw/fence.h has the contract of each. */
#pragma once

#include <mrw/fence.h>

#include "policy/policy.h"

[[nodiscard]] int fence_open(const struct policy *policy, const char *path, int flags, mode_t mode,
                             struct error *err);
int fence_mkdir(const struct policy *policy, const char *path, mode_t mode, unsigned flags,
                struct error *err);
int fence_rename(const struct policy *policy, const char *from, const char *to, struct error *err);
int fence_link(const struct policy *policy, const char *from, const char *to, struct error *err);
int fence_symlink(const struct policy *policy, const char *target, const char *path,
                  struct error *err);
int fence_unlink(const struct policy *policy, const char *path, struct error *err);
int fence_remove_tree(const struct policy *policy, const char *path, struct error *err);
int fence_chmod(const struct policy *policy, const char *path, mode_t mode, struct error *err);
int fence_touch(const struct policy *policy, const char *path, struct error *err);
