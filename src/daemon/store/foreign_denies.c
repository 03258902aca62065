/* Decides which denies of one workspace apply to another: see foreign_denies.h. */
#include "daemon/store/foreign_denies.h"

#include <pthread.h>
#include <string.h>

#include "base/path.h"
#include "daemon/store/store.h"

static pthread_mutex_t index_mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t current_generation = 1;
static uint64_t index_generation;
/* Only its `foreign` list is used. A root that is denied only by a cap has the access
 * `read-write`. */
static struct config *deny_index;

static void collect_denies(const struct config *source, struct config *destination)
{
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        const struct record_kind *properties = &RECORD_KINDS[kind];
        for (size_t i = 0; i < source->lists[kind].count; i++) {
            const struct record *record = &source->lists[kind].items[i];
            mrw_access access = properties->grants ? MRW_ACCESS_READ_WRITE : MRW_ACCESS_INHERIT;
            if (properties->has_attributes && record->access == MRW_ACCESS_READ_ONLY)
                access = MRW_ACCESS_READ_ONLY;
            bool is_capped = properties->has_attributes && source->cap_count > 0;

            char path[PATH_MAX];
            if ((access != MRW_ACCESS_READ_WRITE || is_capped) &&
                record_get_path(record)[0] == '/' &&
                path_normalize(path, record_get_path(record)) == 0)
                config_append_foreign_deny(destination, path, source->primary, access);
        }
    }
}

static int compare_denies(const void *a, const void *b)
{
    const struct record *first = a, *second = b;
    int order = path_compare(first->recorded_path, second->recorded_path);
    order = order ? order : strcmp(first->owner, second->owner);
    return order ? order : (int)first->access - (int)second->access;
}

static int refresh_index(struct error *err)
{
    uint64_t generation = current_generation;

    if (generation == index_generation)
        return 0;
    /* Its retries terminate, because each new edit blocks on `index_mutex` before it saves. */
    struct config *index = store_collect_all(collect_denies, err);
    if (!index)
        return -1;
    if (index->foreign.count > 1)
        qsort(index->foreign.items, index->foreign.count, sizeof(struct record), compare_denies);
    config_free(deny_index);
    deny_index = index;
    index_generation = generation;
    return 0;
}

/* A protected path applies everywhere. A read-only root applies only to a workspace that has no
 * roots: to one above the root, and to one below the root's owner, which a confined `git init` can
 * create. The latter also keeps the owner's caps, for every tool. */
static bool deny_applies(const struct record *deny, const struct config *config)
{
    if (strcmp(deny->owner, config->primary) == 0)
        return false;
    if (deny->access == MRW_ACCESS_INHERIT)
        return true;
    return config->lists[MRW_KIND_ROOT].count == 0 &&
           (path_is_below(config->primary, deny->owner) ||
            (deny->access == MRW_ACCESS_READ_ONLY &&
             path_is_below(deny->recorded_path, config->primary)));
}

static void append_applicable_denies(struct config *config, const struct record_list *denies)
{
    for (size_t i = 0; i < denies->count; i++) {
        const struct record *deny = &denies->items[i];
        if (deny_applies(deny, config))
            config_append_foreign_deny(config, deny->recorded_path, deny->owner,
                                       deny->access == MRW_ACCESS_INHERIT ? MRW_ACCESS_INHERIT
                                                                          : MRW_ACCESS_READ_ONLY);
    }
}

int foreign_denies_apply(struct config *config, uint64_t *generation, struct error *err)
{
    config->foreign = (struct record_list){};
    pthread_mutex_lock(&index_mutex);
    int result = refresh_index(err);
    if (result == 0)
        append_applicable_denies(config, &deny_index->foreign);
    *generation = index_generation;
    pthread_mutex_unlock(&index_mutex);
    return result == 0 && config->arena.failed ? fail_memory(err) : result;
}

uint64_t foreign_denies_get_generation(void)
{
    return current_generation;
}

void foreign_denies_invalidate(void)
{
    current_generation++;
}

bool foreign_denies_differ(const struct config *before, const struct config *after)
{
    struct config first = {}, second = {};

    collect_denies(before, &first);
    collect_denies(after, &second);
    bool differ =
        first.arena.failed || second.arena.failed || first.foreign.count != second.foreign.count;
    for (size_t i = 0; !differ && i < first.foreign.count; i++)
        differ = compare_denies(&first.foreign.items[i], &second.foreign.items[i]) != 0;
    arena_clear(&first.arena);
    arena_clear(&second.arena);
    return differ;
}

void foreign_denies_list_new(const struct config *before, const struct config *after,
                             struct string_list *paths)
{
    struct config old = {}, new = {};

    if (before)
        collect_denies(before, &old);
    collect_denies(after, &new);
    paths->arena.failed |= old.arena.failed || new.arena.failed;
    for (size_t i = 0; !paths->arena.failed && i < new.foreign.count; i++) {
        bool is_new = true;
        for (size_t j = 0; is_new && j < old.foreign.count; j++)
            is_new = compare_denies(&old.foreign.items[j], &new.foreign.items[i]) != 0;
        if (is_new)
            strlist_add(paths, new.foreign.items[i].recorded_path);
    }
    arena_clear(&old.arena);
    arena_clear(&new.arena);
}

bool foreign_denies_replace(struct config *config, const struct config *source)
{
    const struct record_list old = config->foreign;
    struct config denies = {};

    config->foreign = (struct record_list){};
    for (const struct record *deny = old.items; deny < old.items + old.count; deny++)
        if (strcmp(deny->owner, source->primary) != 0)
            config_append_foreign_deny(config, deny->recorded_path, deny->owner, deny->access);
    collect_denies(source, &denies);
    bool ok = !denies.arena.failed;
    if (ok)
        append_applicable_denies(config, &denies.foreign);
    arena_clear(&denies.arena);
    return ok && !config->arena.failed;
}
