/* Checks that mounts can enforce the denies of a policy. */
#pragma once

#include "sandbox/sandbox.h"

/* Fails if a deny is absent, or if a case variant of a deny or pin would bypass its mount. */
int mounts_check_denies(const struct grants *grants, struct error *err);
