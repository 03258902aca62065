/* Searches a list of candidate primaries: see workspace_lookup.h. */
#include "daemon/store/workspace_lookup.h"

#include <string.h>

#include "base/path.h"
#include "config/path_info.h"
#include "config/path_rules.h"

/* Limits the unregistered directories cached per search, so a deep path cannot flush the cache. */
constexpr int CACHED_MISSES_MAX = 48;

struct cache_entry *lookup_find_cached(const struct workspace_lookup *lookup)
{
    for (const cJSON *candidate = lookup->search; candidate; candidate = candidate->next) {
        struct cache_entry *entry = cache_find_entry(candidate->valuestring);
        if (!entry || !config_is_empty(entry->config))
            return entry && entry->has_valid_primary ? entry : nullptr;
    }
    struct cache_entry *entry = cache_find_entry(lookup->primary);
    return entry && entry->has_valid_primary ? entry : nullptr;
}

/* Returns 1 if `primary` is registered, 0 if not, or -1. Prepends its entry to `loaded` if it is
 * registered or `include_empty` is set. */
static int load_entry(const char *primary, bool include_empty, struct cache_entry **loaded,
                      struct error *err)
{
    AUTO_STORE_ENTRY struct store_entry source = {};
    if (store_load(primary, &source, err) < 0)
        return -1;

    bool is_registered = !config_is_empty(source.config);
    if (is_registered || include_empty) {
        struct cache_entry *entry = cache_entry_new(&source, err);
        if (!entry)
            return -1;
        entry->next_loaded = *loaded;
        *loaded = entry;
    }
    return is_registered;
}

int lookup_load_entries(const struct workspace_lookup *lookup, struct cache_entry **loaded,
                        struct error *err)
{
    int found = 0, miss_count = 0;

    for (const cJSON *candidate = lookup->search; candidate && !found; candidate = candidate->next)
        found = load_entry(candidate->valuestring, miss_count++ < CACHED_MISSES_MAX, loaded, err);
    if (found < 0 || (found == 0 && load_entry(lookup->primary, true, loaded, err) < 0))
        return -1;
    return check_primary_path((*loaded)->config->primary, store_get_user_dirs(), err);
}

char *lookup_resolve_primary(const char *primary, struct error *err)
{
    struct path_info path_info;

    bool is_registered = path_is_normalized(primary) && store_read_stat_hash(primary) != 0;
    if (!is_registered && path_info_read_directory(primary, &path_info, err) < 0)
        return nullptr;
    char *resolved = strdup(is_registered ? primary : path_info.canonical);
    return resolved ? resolved : fail_memory_null(err);
}
