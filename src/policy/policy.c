#include "policy/policy.h"

#include <string.h>

#include "base/os.h"
#include "base/path.h"
#include "base/string_list.h"
#include "config/path_rules.h"
#include "policy/rule_index.h"

bool policy_is_primary_writable(const struct policy *policy)
{
    return policy->mode != MRW_MODE_READ_ONLY;
}

/* An invalid record grants nothing, but denies what it would deny if it were valid. */
static enum effect get_record_effect(const struct policy *policy, mrw_kind kind,
                                     const struct record *record)
{
    if (record_denies_writes(kind, record, policy->capped))
        return EFFECT_DENY;
    bool every_mode = RECORD_KINDS[kind].has_attributes ? record->access == MRW_ACCESS_READ_WRITE
                                                        : record->every_mode;
    bool allows = every_mode || policy_is_primary_writable(policy);
    return allows && !record->validation_error ? EFFECT_ALLOW : EFFECT_NONE;
}

bool policy_is_root_writable(const struct policy *policy, const struct record *root)
{
    return get_record_effect(policy, MRW_KIND_ROOT, root) == EFFECT_ALLOW;
}

int policy_get_stream_fd(const struct policy *policy, const char *path)
{
    static const char *const streams[] = {nullptr, "/dev/stdout", "/dev/stderr"};
    return policy->tool && !*policy->tool ? find_name_index(streams, COUNT_OF(streams), path) : -1;
}

static bool is_tool_capped(const struct config *config, const char *tool)
{
    for (size_t i = 0; i < config->cap_count; i++)
        if (!tool || (*tool && strcasecmp(config->caps[i], tool) == 0))
            return true;
    return false;
}

/* Does nothing if `path` is NULL. */
static void add_rule(struct policy *policy, enum rule_kind kind, enum effect effect,
                     const char *path)
{
    struct rule rule = {.kind = kind, .effect = effect, .path = path};
    if (path)
        ARENA_APPEND(&policy->arena, policy->rules, policy->rule_count, rule);
}

static enum rule_kind get_rule_kind(const struct policy *policy, mrw_kind kind,
                                    const struct record *record)
{
    if (!RECORD_KINDS[kind].has_attributes)
        return RECORD_KINDS[kind].grants ? RULE_ALLOWANCE : RULE_PROTECTED;
    if (record->access == MRW_ACCESS_READ_ONLY)
        return RULE_READ_ONLY_ROOT;
    return policy->capped ? RULE_TOOL_CAP : RULE_ROOT;
}

enum rule_kind foreign_deny_get_rule_kind(const struct record *record)
{
    return record->access == MRW_ACCESS_READ_ONLY ? RULE_READ_ONLY_ROOT : RULE_PROTECTED;
}

/* Returns whether any of the added rules is a deny. */
static bool add_record_rules(struct policy *policy)
{
    const struct config *config = policy->config;
    bool has_deny = config->foreign.count > 0;

    for (struct record_iterator it = {}; config_next_record(config, &it);) {
        const char *path = record_get_path(it.record);
        char normalized[PATH_MAX];

        if (it.record->validation_error)
            path = path[0] == '/' && path_normalize(normalized, path) == 0
                       ? arena_copy(&policy->arena, normalized)
                       : nullptr;
        if (!path || it.record->socket)
            continue;
        struct rule rule = {.kind = get_rule_kind(policy, it.kind, it.record),
                            .effect = get_record_effect(policy, it.kind, it.record),
                            .path = path,
                            .record = it.record,
                            .record_kind = it.kind};
        ARENA_APPEND(&policy->arena, policy->rules, policy->rule_count, rule);
        has_deny |= rule.effect == EFFECT_DENY;
    }
    for (size_t i = 0; i < config->foreign.count; i++) {
        const struct record *record = &config->foreign.items[i];
        struct rule rule = {.kind = foreign_deny_get_rule_kind(record),
                            .effect = EFFECT_DENY,
                            .path = record->recorded_path,
                            .record = record};
        ARENA_APPEND(&policy->arena, policy->rules, policy->rule_count, rule);
    }
    return has_deny;
}

static void add_rules(struct policy *policy)
{
    const struct config *config = policy->config;
    enum effect effect = policy_is_primary_writable(policy) ? EFFECT_ALLOW : EFFECT_NONE;
    bool full_access = policy->mode == MRW_MODE_DANGER_FULL_ACCESS;

    add_rule(policy, RULE_PRIMARY, effect, config->primary);
    policy->unconfined = !add_record_rules(policy) && full_access;
    if (full_access) {
        add_rule(policy, RULE_FULL_ACCESS, EFFECT_ALLOW, "/");
    } else {
        add_rule(policy, RULE_WORKSPACE_TEMP, effect, config->user_dirs.cache_dir);
        for (const char *const *temp = os_get_shared_temp_directories(); *temp; temp++)
            add_rule(policy, RULE_SHARED_TEMP,
                     config_can_grant_temp(config, *temp, policy->capped) ? effect : EFFECT_NONE,
                     *temp);
    }
    for (const char *const *device = OS_DEVICES; *device; device++)
        add_rule(policy, RULE_DEVICE, EFFECT_ALLOW, *device);
    if (!policy->unconfined)
        add_rule(policy, RULE_STATE_DIR, EFFECT_DENY, config->user_dirs.state_dir);
}

static int compare_paths(const void *a, const void *b)
{
    return path_compare(*(char *const *)a, *(char *const *)b);
}

/* Pins every ancestor of every deny, once. A pin outside an allow has no effect. */
static void add_pins(struct policy *policy)
{
    const char **denied = arena_alloc(&policy->arena, policy->rule_count * sizeof(*denied));
    size_t count = 0;

    if (!denied)
        return;
    for (size_t i = 0; i < policy->rule_count; i++)
        if (policy->rules[i].effect == EFFECT_DENY)
            denied[count++] = policy->rules[i].path;
    qsort(denied, count, sizeof(*denied), compare_paths);

    for (size_t i = 0; i < count; i++) {
        char ancestor[PATH_MAX];
        path_copy(ancestor, denied[i]);
        /* Ancestors shared with the previous deny are already pinned. */
        while (path_strip_name(ancestor) && !(i > 0 && path_is_below(denied[i - 1], ancestor)))
            add_rule(policy, RULE_PIN, EFFECT_PIN, arena_copy(&policy->arena, ancestor));
    }
}

struct policy *policy_new(const struct config *config, const mrw_caller *caller, struct error *err)
{
    caller = caller ?: &(const mrw_caller){};
    if ((unsigned)caller->mode > MRW_MODE_DANGER_FULL_ACCESS)
        return fail_null(err, MRW_E_USAGE, "invalid mode %d", (int)caller->mode);
    AUTO_POLICY struct policy *policy = calloc(1, sizeof(*policy));
    if (!policy)
        return fail_memory_null(err);

    policy->config = config;
    policy->mode = caller->mode;
    policy->tool = arena_copy(&policy->arena, caller->tool);
    policy->capped = is_tool_capped(config, caller->tool);
    add_rules(policy);
    add_pins(policy);
    rule_index_build(policy);
    return policy->arena.failed ? fail_memory_null(err) : TAKE(policy);
}

void policy_free(struct policy *policy)
{
    if (policy)
        arena_clear(&policy->arena);
    free(policy);
}

static bool is_absent(const char *path)
{
    struct stat status;
    return lstat(path, &status) < 0 && (errno == ENOENT || errno == ENOTDIR);
}

/* False only for a foreign deny of a deleted workspace. `record` may be NULL. */
static bool is_record_active(const struct record *record)
{
    return !record || !record->owner || !is_absent(record->recorded_path) ||
           !is_absent(record->owner);
}

bool foreign_deny_restricts_workspace(const struct config *config, const struct record *record)
{
    return config_overlaps_path(config, record->recorded_path) && is_record_active(record);
}

const char *rule_get_owner(const struct rule *rule)
{
    return rule->record ? rule->record->owner : nullptr;
}

bool rule_is_active(const struct policy *policy, const struct rule *rule)
{
    if (rule->effect != EFFECT_PIN)
        return is_record_active(rule->record);
    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct rule *deny = &policy->rules[i];
        if (deny->effect == EFFECT_DENY && path_is_below(deny->path, rule->path) &&
            is_record_active(deny->record))
            return true;
    }
    return false;
}

void policy_match_path(const struct policy *policy, const char *path, struct rule_match *match)
{
    rule_index_lookup(policy->index, path, match);
    if (match->deny && !rule_is_active(policy, match->deny))
        match->deny = nullptr;
    if (match->pin && !rule_is_active(policy, match->pin))
        match->pin = nullptr;
}

const char *rule_get_name(enum rule_kind kind)
{
    static const char *const names[] = {
        [RULE_PRIMARY] = "primary",
        [RULE_ROOT] = "root",
        [RULE_ALLOWANCE] = "allowance",
        [RULE_GIT_DIR] = "git-directory",
        [RULE_WORKSPACE_TEMP] = "workspace-temp",
        [RULE_SHARED_TEMP] = "shared-temp",
        [RULE_FULL_ACCESS] = "full-access",
        [RULE_DEVICE] = "device",
        [RULE_READ_ONLY_ROOT] = "read-only-root",
        [RULE_TOOL_CAP] = "tool-cap",
        [RULE_PROTECTED] = "protected",
        [RULE_STATE_DIR] = "state-directory",
        [RULE_PIN] = "pinned",
    };
    return names[kind];
}
