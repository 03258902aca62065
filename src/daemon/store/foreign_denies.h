/* An index of the denies of all workspaces, from which each workspace gets those of the
 * others. It is rebuilt from the files on the first use after an invalidation. Thread-safe. */
#pragma once

#include <stdint.h>

#include "base/string_list.h"
#include "config/config.h"

/* Replaces `config->foreign`, and sets `generation` to the generation of the index that was used.
 * May read every file in the store, so it must not run on the event loop. */
int foreign_denies_apply(struct config *config, uint64_t *generation, struct error *err);
uint64_t foreign_denies_get_generation(void);
void foreign_denies_invalidate(void);
/* Whether two versions of a workspace contribute different entries to the index. */
bool foreign_denies_differ(const struct config *before, const struct config *after);
/* Appends the path of each entry that `after` contributes and the optional `before` does not. */
void foreign_denies_list_new(const struct config *before, const struct config *after,
                             struct string_list *paths);
/* Replaces the foreign denies that `config` has from the workspace of `source` with those of this
 * version of it. Returns false if allocation fails. */
bool foreign_denies_replace(struct config *config, const struct config *source);
