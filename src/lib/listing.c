/* Implements mrw_list() and its accessors: the cached records with their current states. */
#include "config/record_status.h"
#include "lib/error.h"
#include "lib/workspace.h"
#include "sandbox/frozen_directories.h"

struct mrw_listing {
    struct policy_ref ref; /* owns the strings of `records` */
    struct record_states states;
    mrw_record *records[KIND_COUNT];
    size_t counts[KIND_COUNT];
};

DEFINE_CLEANUP(mrw_listing *, mrw_listing_free)

static mrw_listing *create_listing(mrw_workspace *workspace, struct error *err)
{
    CLEANUP(mrw_listing_freep) mrw_listing *listing = calloc(1, sizeof(*listing));
    if (!listing)
        return fail_memory_null(err);
    if (workspace_get_policy(workspace, nullptr, &listing->ref, err) < 0 ||
        config_read_states(listing->ref.config, &listing->states, err) < 0)
        return nullptr;

    for (struct record_iterator it = {}; config_next_record(listing->ref.config, &it);) {
        mrw_record record = {
            .id = it.record->id,
            .path = it.record->path,
            .recorded_path = it.record->recorded_path,
            .alias = it.record->alias,
            .added_at = it.record->added_at,
            .access = it.record->access,
            .state = listing->states.lists[it.kind][it.index].state,
            .frozen = it.record->socket || is_frozen_directory(record_get_path(it.record)),
        };
        if (!ARENA_APPEND(&listing->states.arena, listing->records[it.kind],
                          listing->counts[it.kind], record))
            return fail_memory_null(err);
    }
    return TAKE(listing);
}

mrw_listing *mrw_list(mrw_workspace *workspace, mrw_error **error)
{
    RETURN_EXPORTED(create_listing(workspace, &err));
}

const mrw_record *mrw_listing_record(const mrw_listing *listing, mrw_kind kind, size_t index)
{
    bool exists = (unsigned)kind < KIND_COUNT && index < listing->counts[kind];
    return exists ? &listing->records[kind][index] : nullptr;
}

const char *mrw_listing_cap(const mrw_listing *listing, size_t index)
{
    return index < listing->ref.config->cap_count ? listing->ref.config->caps[index] : nullptr;
}

void mrw_listing_free(mrw_listing *listing)
{
    if (!listing)
        return;
    record_states_clear(&listing->states);
    policy_ref_release(&listing->ref);
    free(listing);
}

int mrw_has_records(mrw_workspace *workspace, mrw_error **error)
{
    RETURN_WITH_POLICY(nullptr, -1, config_has_rules(ref.config));
}
