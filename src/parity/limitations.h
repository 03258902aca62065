/* Decides whether an unexpected result is a declared difference. */
#pragma once

#include "parity/live_change.h"
#include "parity/suite.h"

/* Returns the documented limitation that explains errno value `error`, which may be 0, or nullptr.
 * `frozen_change` is the latest live change if the command keeps its initial grants, else nullptr.
 */
const char *find_limitation(const struct enforcer *enforcer,
                            const struct change_outcome *frozen_change,
                            const struct test_result *result, int error);
