/* Maintains a workspace's grant history and markers when its records change. */
#pragma once

#include "config/config.h"

/* Call it before `after` is saved. Fails only if `after` has a new grant, so that a revocation
 * succeeds despite a full disk or a hung mount. */
int history_record_edit(const struct config *before, const struct config *after, struct error *err);
