/* Rules compare bytes, but some volumes ignore letter case or Unicode normalization. A mismatch is
 * safe for an allow. For a deny, the file system has to be queried. */
#pragma once

#include "policy/policy.h"

/* Returns the deny or pin that matches canonical `path` only after case folding, or NULL. */
const struct rule *find_case_folded_rule(const struct policy *policy, const char *path);
