/* Validation of stored records, which a manual edit can make invalid. */
#pragma once

#include "config/config.h"

/* Recomputes the `validation_error` of each record, except where a decoder set it. Call it after
 * loading and after each update. */
void config_validate(struct config *config);
