/* Detects a primary that was renamed after it was registered. Its records are stored under the
 * former path, so a command there would run without their restrictions. */
#pragma once

#include "config/config.h"

/* Fails with `redirected` if canonical `directory` or one of its ancestors is such a primary, or
 * if one was renamed within its parent directory and had a deny inside the grants of `config`. */
int moved_primary_check(const struct config *config, const char *directory,
                        const mrw_options *options, struct error *err);
