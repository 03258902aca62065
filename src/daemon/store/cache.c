/* The list of cache entries, most recently used first: see cache.h. */
#include "daemon/store/cache.h"

#include <string.h>

#include "config/path_rules.h"
#include "daemon/store/foreign_denies.h"
#include "protocol/config_codec.h"

/* The limit on the sum of `records_length`. An entry uses about three times that length. */
constexpr int RECORDS_BYTES_MAX = 512 * 1024;
constexpr int GENERATION_BUCKETS = 1024;

static TAILQ_HEAD(cache_list, cache_entry) entries = TAILQ_HEAD_INITIALIZER(entries);
static size_t entry_count, records_bytes;
static uint64_t current_generation;
static uint64_t changed_at[GENERATION_BUCKETS]; /* indexed by key, so it survives eviction */

struct cache_entry *cache_entry_new(struct store_entry *source, struct error *err)
{
    uint64_t foreign_generation;
    if (foreign_denies_apply(source->config, &foreign_generation, err) < 0)
        return nullptr;

    AUTO_JSON cJSON *json = config_encode(source->config);
    AUTO_FREE char *records = json ? cJSON_PrintUnformatted(json) : nullptr;
    struct cache_entry *entry = records ? calloc(1, sizeof(*entry)) : nullptr;
    if (!entry)
        return fail_memory_null(err);

    const char *primary = source->config->primary;
    entry->config = TAKE(source->config);
    entry->records_length = strlen(records);
    entry->records = TAKE(records);
    entry->key = store_compute_key(primary);
    entry->stat_hash = source->stat_hash;
    entry->foreign_generation = foreign_generation;
    entry->has_valid_primary = check_primary_path(primary, store_get_user_dirs(), nullptr) == 0;
    return cache_entry_ref(entry);
}

struct cache_entry *cache_entry_ref(struct cache_entry *entry)
{
    if (entry)
        entry->ref_count++;
    return entry;
}

void cache_entry_unref(struct cache_entry *entry)
{
    if (!entry || --entry->ref_count > 0)
        return;
    config_free(entry->config);
    free(entry->records);
    free(entry);
}

struct cache_entry *cache_find_entry(const char *primary)
{
    struct cache_entry *entry = TAILQ_FIRST(&entries);
    while (entry && strcmp(entry->config->primary, primary) != 0)
        entry = TAILQ_NEXT(entry, link);
    if (!entry)
        return nullptr;

    TAILQ_REMOVE(&entries, entry, link);
    TAILQ_INSERT_HEAD(&entries, entry, link);
    return cache_is_entry_stale(entry, current_generation) ? nullptr : entry;
}

static struct cache_entry *find_entry_by_key(uint64_t key)
{
    struct cache_entry *entry = TAILQ_FIRST(&entries);
    while (entry && entry->key != key)
        entry = TAILQ_NEXT(entry, link);
    return entry;
}

static void evict_entry(struct cache_entry *entry)
{
    if (!entry)
        return;
    TAILQ_REMOVE(&entries, entry, link);
    entry_count--;
    records_bytes -= entry->records_length;
    cache_entry_unref(entry);
}

uint64_t cache_get_generation(void)
{
    return current_generation;
}

bool cache_is_entry_stale(const struct cache_entry *entry, uint64_t generation)
{
    return changed_at[entry->key % GENERATION_BUCKETS] > generation ||
           entry->foreign_generation != foreign_denies_get_generation();
}

void cache_insert_if_current(struct cache_entry *entry, uint64_t generation)
{
    if (changed_at[entry->key % GENERATION_BUCKETS] > generation)
        return;
    cache_entry_ref(entry);
    evict_entry(find_entry_by_key(entry->key));
    while (entry_count == CACHE_ENTRIES_MAX ||
           (entry_count > 0 && records_bytes + entry->records_length > RECORDS_BYTES_MAX))
        evict_entry(TAILQ_LAST(&entries, cache_list));

    TAILQ_INSERT_HEAD(&entries, entry, link);
    entry_count++;
    records_bytes += entry->records_length;
}

void cache_replace_entry(uint64_t key, struct cache_entry *entry)
{
    changed_at[key % GENERATION_BUCKETS] = ++current_generation;
    if (entry)
        cache_insert_if_current(entry, current_generation);
    else
        evict_entry(find_entry_by_key(key));
}

size_t cache_list_keys(uint64_t keys[CACHE_ENTRIES_MAX])
{
    for (auto entry = TAILQ_FIRST(&entries); entry; entry = TAILQ_NEXT(entry, link))
        *keys++ = entry->key;
    return entry_count;
}

bool cache_matches_file(uint64_t key)
{
    const struct cache_entry *entry = find_entry_by_key(key);
    return entry && store_read_stat_hash(entry->config->primary) == entry->stat_hash;
}
