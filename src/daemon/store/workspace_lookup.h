/* Finds the workspace of a request in the cache or in the store. */
#pragma once

#include "daemon/store/cache.h"

/* Selects the first registered workspace in `search`, else `primary`. Both are borrowed. */
struct workspace_lookup {
    const char *primary;
    const cJSON *search; /* the first element of an array of normalized paths, or nullptr */
};

/* On the event loop: returns a borrowed entry, or nullptr on a cache miss. */
struct cache_entry *lookup_find_cached(const struct workspace_lookup *lookup);
/* On a worker thread: sets `loaded` to the selected entry, followed through `next_loaded` by other
 * entries to cache. The caller owns a reference to each, also after a failure. */
int lookup_load_entries(const struct workspace_lookup *lookup, struct cache_entry **loaded,
                        struct error *err);
/* On a worker thread: returns the canonical form of `primary`, to free(). A registered primary is
 * not resolved, so its grants never transfer to a symlink's target and can still be removed. */
[[nodiscard]] char *lookup_resolve_primary(const char *primary, struct error *err);
