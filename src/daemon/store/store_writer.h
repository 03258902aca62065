/* Atomic and durable writes to the store. They block, and must be serialized per workspace. */
#pragma once

#include "daemon/store/store.h"

/* Replaces the file of `config`, or removes it if it would be empty, and sets `stat_hash`.
 * `previous` is the JSON of the current file, or nullptr. After a failure the file is unchanged,
 * unless the error is outcome-unknown. */
int store_save(const struct config *config, const cJSON *previous, uint64_t *stat_hash,
               struct error *err);
