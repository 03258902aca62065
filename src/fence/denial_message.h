/* Denial messages. Each function sets `err` to `denied`, with the rule's name and a hint, and
 * returns -1. `path` is canonical. */
#pragma once

#include "policy/policy.h"

/* For a `rule` that is a deny or a pin. */
int explain_rule(const struct rule *rule, const struct policy *policy, const char *path,
                 struct error *err);
/* For a `path` that no rule allows. `requested_path` is its form before symlink resolution. */
int explain_no_grant(const struct policy *policy, const char *requested_path, const char *path,
                     struct error *err);
