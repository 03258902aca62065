/* Resolves a ROOT argument to a record. */
#pragma once

#include "config/config.h"

/* Returns the index of the record that matches `reference`: a 1-based position, an alias, an id or
 * a path. A relative path requires `cwd`, which may be NULL. Fails with not-found or ambiguous. */
int config_find_record(const struct config *config, mrw_kind kind, const char *reference,
                       const char *cwd, struct error *err);
