/* An LRU cache of workspace configs. The files are authoritative, so any entry may be evicted.
 * Except for cache_entry_new(), call these functions on the event loop. */
#pragma once

#include <sys/queue.h>

#include "daemon/store/store.h"

constexpr int CACHE_ENTRIES_MAX = 128;

/* Its content is immutable, so a worker thread may read an entry that its request references. */
struct cache_entry {
    struct config *config;
    char *records; /* the serialized result of the `records` method */
    size_t records_length;
    uint64_t key, stat_hash;
    uint64_t foreign_generation; /* of the index from which `config->foreign` was built */
    bool has_valid_primary;      /* according to check_primary_path() */

    unsigned ref_count;
    TAILQ_ENTRY(cache_entry) link;
    struct cache_entry *next_loaded; /* see lookup_load_entries() */
};

/* Takes ownership of `source->config`. The result has one reference. */
[[nodiscard]] struct cache_entry *cache_entry_new(struct store_entry *source, struct error *err);
/* These two accept nullptr. */
struct cache_entry *cache_entry_ref(struct cache_entry *entry);
void cache_entry_unref(struct cache_entry *entry);

/* Returns the current entry, which is valid until the cache is next modified, or nullptr. */
struct cache_entry *cache_find_entry(const char *primary);

/* A job gets the generation before it reads a file. The data is current unless the workspace has
 * changed since then. That test has false positives, but no false negatives. */
uint64_t cache_get_generation(void);
/* Whether the workspace has changed since `generation`, or its foreign denies may have. */
bool cache_is_entry_stale(const struct cache_entry *entry, uint64_t generation);
/* Inserts an `entry` that was read at `generation`, unless the workspace has changed since. */
void cache_insert_if_current(struct cache_entry *entry, uint64_t generation);

/* Records a change of the workspace `key`. `entry` is its new content, or nullptr if unknown. */
void cache_replace_entry(uint64_t key, struct cache_entry *entry);
/* Returns the number of keys. */
size_t cache_list_keys(uint64_t keys[CACHE_ENTRIES_MAX]);
/* Whether the workspace `key` is cached and its file still has the entry's `stat_hash`. */
bool cache_matches_file(uint64_t key);
