/* Determines which paths a sandboxed process can modify, and mrw must not trust. The fence
 * checks one mode and one tool, but an earlier process may have used any of them. */
#pragma once

#include "policy/policy.h"

/* Whether a sandboxed process can write the file at absolute `path`, or replace it or a symlink
 * that resolves to it. Covers every tool, git directories and, besides the mode of `policy`, every
 * mode except danger-full-access. True if `path` cannot be resolved. */
bool sandbox_can_modify(const struct policy *policy, const char *path);
/* Like sandbox_can_modify(), but does not follow `entry`, whose parent must be canonical. */
bool sandbox_can_modify_entry(const struct policy *policy, const char *entry);
