/* The topology: prompt text that lists the writable and read-only directories. It is derived from
 * the same grants that the providers enforce, so the two cannot disagree. */
#pragma once

#include "policy/grants.h"

/* Like grants_compute(), but creates no directory. */
int topology_compute_grants(const struct policy *policy, struct grants *grants, struct error *err);
/* Whether the record at `index` in the list of `kind` is available and writable. */
bool topology_is_writable(const struct grants *grants, mrw_kind kind, size_t index);
/* A pure function of `grants`. Returns "" if the config has no rules. free() the result. */
[[nodiscard]] char *topology_format(const struct grants *grants, struct error *err);
