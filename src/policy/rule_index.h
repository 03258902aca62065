/* A hash table of rules by path. A lookup probes each path prefix that has the length of a rule. */
#pragma once

#include "policy/policy.h"

/* Sets `policy->index`, and the `length` and `contains_deny` of each rule. */
void rule_index_build(struct policy *policy);
/* Does not access the disk, so `match` may include inactive rules. */
void rule_index_lookup(const struct rule_index *index, const char *path, struct rule_match *match);
