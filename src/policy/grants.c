#include "policy/grants.h"

#include <string.h>

#include "base/escape.h"
#include "base/hash.h"
#include "base/os.h"
#include "base/path.h"
#include "base/string_buffer.h"
#include "base/string_list.h"
#include "config/mount_probe.h"
#include "config/path_info.h"

static void add_grant(struct grants *grants, struct grant_list *list, enum rule_kind kind,
                      const char *path, const struct record *record)
{
    struct grant grant = {.kind = kind, .path = path, .record = record};
    ARENA_APPEND(&grants->states.arena, list->items, list->count, grant);
}

static int compare_grants(const void *a, const void *b)
{
    const struct grant *first = a, *second = b;
    int order = path_compare(first->path, second->path);
    return order ?: (int)first->kind - (int)second->kind;
}

static void sort_grants(struct grant_list *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof(*list->items), compare_grants);
}

const struct grant *find_containing_grant(const struct grant_list *list, const char *path)
{
    for (size_t i = 0; i < list->count; i++)
        if (path_is_within(path, list->items[i].path))
            return &list->items[i];
    return nullptr;
}

/* Returns the status of the record of an allow rule, or NULL if it has no record. */
static const struct record_status *get_rule_status(const struct grants *grants,
                                                   const struct rule *rule)
{
    if (rule->kind == RULE_PRIMARY)
        return &grants->states.primary;
    if (!rule->record)
        return nullptr;
    const struct record_list *list = &grants->policy->config->lists[rule->record_kind];
    return &grants->states.lists[rule->record_kind][rule->record - list->items];
}

static void add_allow(struct grants *grants, enum rule_kind kind, const char *path,
                      const struct record *record)
{
    struct rule_match match;

    policy_match_path(grants->policy, path, &match);
    if (!match.deny)
        add_grant(grants, &grants->allows, kind, path, record);
}

static void collect_allows(struct grants *grants)
{
    const struct policy *policy = grants->policy;

    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct rule *rule = &policy->rules[i];
        if (rule->kind == RULE_DEVICE)
            add_grant(grants, &grants->devices, rule->kind, rule->path, nullptr);
        if (rule->kind == RULE_DEVICE || rule->effect != EFFECT_ALLOW)
            continue;

        const struct record_status *status = get_rule_status(grants, rule);
        if (status ? status->state != MRW_STATE_AVAILABLE : !is_canonical_directory(rule->path))
            continue;
        add_allow(grants, rule->kind, rule->path, rule->record);
        if (status && status->git_dir)
            add_allow(grants, RULE_GIT_DIR, status->git_dir, rule->record);
    }
    sort_grants(&grants->allows);
    sort_grants(&grants->devices);

    struct grant *allows = grants->allows.items;
    for (size_t outer = 0, i = 0; i < grants->allows.count; i++) {
        /* Any server, such as tmux, may listen in a shared temp directory. */
        allows[i].sockets = allows[i].kind != RULE_SHARED_TEMP;
        allows[i].nested = i > 0 && path_is_within(allows[i].path, allows[outer].path);
        outer = allows[i].nested ? outer : i;
    }
}

/* config_read_states() does not probe the foreign denies, which collect_denies() accesses. */
static int probe_foreign_denies(const struct grants *grants, struct error *err)
{
    const struct record_list *foreign = &grants->policy->config->foreign;
    AUTO_STRING_LIST struct string_list paths = {};

    for (size_t i = 0; i < foreign->count; i++)
        if (find_containing_grant(&grants->allows, foreign->items[i].recorded_path))
            strlist_add(&paths, foreign->items[i].recorded_path);
    return paths.arena.failed ? fail_memory(err) : probe_mounts(paths.items, paths.count, err);
}

static void collect_denies(struct grants *grants)
{
    const struct policy *policy = grants->policy;

    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct rule *rule = &policy->rules[i];
        if (rule->effect != EFFECT_DENY && rule->effect != EFFECT_PIN)
            continue;
        const struct grant *allow = find_containing_grant(&grants->allows, rule->path);
        if (!allow)
            continue;

        struct rule_match match;
        struct grant grant = {.kind = rule->kind, .path = rule->path, .record = rule->record};
        policy_match_path(policy, rule->path, &match);
        if (match.deny == rule) {
            grant.file = rule->record && rule->record->file;
            grant.absent = !grant.file && !is_canonical_directory(rule->path);
            ARENA_APPEND(&grants->states.arena, grants->denies.items, grants->denies.count, grant);
        } else if (!match.deny && match.pin == rule && path_is_below(rule->path, allow->path)) {
            add_grant(grants, &grants->pins, rule->kind, rule->path, nullptr);
        }
    }
    sort_grants(&grants->denies);
    sort_grants(&grants->pins);
}

static void collect_sockets(struct grants *grants)
{
    const struct config *config = grants->policy->config;

    /* Grants the directory, because a restarted daemon creates a new socket. */
    add_grant(grants, &grants->sockets, RULE_STATE_DIR, config->user_dirs.state_dir, nullptr);
    for (const char *const *path = OS_SERVICE_SOCKETS; *path; path++)
        add_grant(grants, &grants->sockets, RULE_DEVICE, *path, nullptr);
    for (struct record_iterator it = {.granting_only = true}; config_next_record(config, &it);)
        if (it.record->socket && policy_is_primary_writable(grants->policy) &&
            grants->states.lists[it.kind][it.index].state == MRW_STATE_AVAILABLE)
            add_grant(grants, &grants->sockets, RULE_ALLOWANCE, it.record->recorded_path,
                      it.record);
    sort_grants(&grants->sockets);
}

/* Also reports any earlier allocation failure in the arena. */
static int format_notice(struct grants *grants, struct error *err)
{
    constexpr int LISTED_MAX = 3;
    const struct config *config = grants->policy->config;
    AUTO_BUFFER struct string_buffer names = {};
    size_t count = 0;

    for (struct record_iterator it = {.granting_only = true}; config_next_record(config, &it);) {
        mrw_state state = grants->states.lists[it.kind][it.index].state;
        if (state != MRW_STATE_AVAILABLE && ++count <= LISTED_MAX)
            buffer_printf(&names, "%s%s (%s)", count > 1 ? ", " : "",
                          it.record->path ? ESCAPED(it.record->path) : "a record",
                          state_get_name(state));
    }
    if (count > LISTED_MAX)
        buffer_printf(&names, " and %zu more", count - LISTED_MAX);
    if (count > 0 && !names.failed)
        grants->notice =
            arena_format(&grants->states.arena, "not granted: %s; see `mrw list`", names.data);
    return names.failed || grants->states.arena.failed ? fail_memory(err) : 0;
}

int grants_apply(const struct policy *policy, struct grants *grants, struct error *err)
{
    grants->policy = policy;
    collect_allows(grants);
    if (probe_foreign_denies(grants, err) < 0)
        return -1;
    collect_denies(grants);
    collect_sockets(grants);
    return format_notice(grants, err);
}

int grants_compute(const struct policy *policy, struct grants *grants, struct error *err)
{
    for (size_t i = 0; i < policy->rule_count; i++)
        if (policy->rules[i].kind == RULE_WORKSPACE_TEMP && policy->rules[i].effect == EFFECT_ALLOW)
            ensure_cache_directory(&policy->config->user_dirs);
    if (config_read_states(policy->config, &grants->states, err) < 0)
        return -1;
    return grants_apply(policy, grants, err);
}

static bool is_allowed_by_others(const struct grants *const sources[], size_t count, size_t index,
                                 const char *path)
{
    for (size_t i = 0; i < count; i++)
        if (i != index && !grants_allow_write(sources[i], path))
            return false;
    return true;
}

/* Appends the items of `source` that are inside an allow of `result`. */
static void add_nested_grants(struct grants *result, struct grant_list *list,
                              const struct grant_list *source)
{
    for (size_t i = 0; i < source->count; i++)
        if (find_containing_grant(&result->allows, source->items[i].path))
            ARENA_APPEND(&result->states.arena, list->items, list->count, source->items[i]);
}

int grants_intersect(const struct grants *const sources[], size_t count, struct grants *result,
                     struct error *err)
{
    struct grant_list *allows = &result->allows;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < sources[i]->allows.count; j++)
            if (is_allowed_by_others(sources, count, i, sources[i]->allows.items[j].path))
                ARENA_APPEND(&result->states.arena, allows->items, allows->count,
                             sources[i]->allows.items[j]);
    if (count > 1)
        sort_grants(allows);
    for (size_t i = 0; i < count; i++) {
        add_nested_grants(result, &result->denies, &sources[i]->denies);
        add_nested_grants(result, &result->pins, &sources[i]->pins);
    }
    sort_grants(&result->denies);
    result->devices = sources[0]->devices;
    return result->states.arena.failed ? fail_memory(err) : 0;
}

uint32_t grants_compute_hash(const struct grants *grants)
{
    const struct grant_list *lists[] = {&grants->allows, &grants->denies, &grants->pins};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (size_t j = 0; j < lists[i]->count; j++)
            hash +=
                (2 * i + 1) * hash_bytes(lists[i]->items[j].path, strlen(lists[i]->items[j].path));
    return (uint32_t)(hash ^ hash >> 32);
}

void grants_clear(struct grants *grants)
{
    record_states_clear(&grants->states);
    *grants = (struct grants){};
}

bool grants_allow_write(const struct grants *grants, const char *path)
{
    return find_containing_grant(&grants->allows, path) &&
           !find_containing_grant(&grants->denies, path);
}
