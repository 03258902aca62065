/* Compares two policies: see policy_delta.h. */
#include "daemon/server/policy_delta.h"

#include <string.h>

#include "policy/rule_index.h"

void policy_delta_clear(struct policy_delta *delta)
{
    strlist_clear(&delta->narrowed);
    strlist_clear(&delta->widened);
    strlist_clear(&delta->closed_sockets);
    strlist_clear(&delta->opened_sockets);
}

static int check_allocations(const struct policy_delta *delta, struct error *err)
{
    bool failed = delta->narrowed.arena.failed || delta->widened.arena.failed ||
                  delta->closed_sockets.arena.failed || delta->opened_sockets.arena.failed;
    return failed ? fail_memory(err) : 0;
}

static void add_unique(struct string_list *paths, const char *path)
{
    if (!strlist_contains(paths, path))
        strlist_add(paths, path);
}

static const struct rule *find_deny(const struct policy *policy, const char *path)
{
    struct rule_match match;
    rule_index_lookup(policy->index, path, &match);
    return match.deny;
}

/* A cap adds nothing to another deny, but a record that the user restricts explicitly does. */
static bool has_same_deny(const struct policy *policy, const struct rule *deny)
{
    for (size_t i = 0; i < policy->rule_count; i++)
        if (policy->rules[i].kind == deny->kind && strcmp(policy->rules[i].path, deny->path) == 0)
            return true;
    return deny->kind == RULE_TOOL_CAP && find_deny(policy, deny->path);
}

static bool is_writable(const struct policy *policy, const char *path)
{
    struct rule_match match;
    rule_index_lookup(policy->index, path, &match);
    return match.allow && !match.deny;
}

/* An allowance has no effect in read-only mode, and none is needed with full access. */
static bool has_socket_allowance(const struct policy *policy, const char *path)
{
    for (struct record_iterator it = {}; config_next_record(policy->config, &it);)
        if (it.record->socket && !it.record->validation_error &&
            strcmp(it.record->recorded_path, path) == 0)
            return policy->mode == MRW_MODE_WORKSPACE_WRITE;
    return false;
}

/* Adds the paths to which `wider` gives more access than `narrower`. */
static void add_differences(const struct policy *wider, const struct policy *narrower,
                            struct string_list *directories, struct string_list *sockets)
{
    for (const struct rule *rule = wider->rules; rule < wider->rules + wider->rule_count; rule++)
        if (rule->effect == EFFECT_ALLOW && rule->kind != RULE_DEVICE &&
            is_writable(wider, rule->path) && !is_writable(narrower, rule->path))
            add_unique(directories, rule->path);
    /* A new deny counts even where the policy had no grant, since a command can have older ones. */
    for (size_t i = 0; i < narrower->rule_count; i++) {
        const struct rule *rule = &narrower->rules[i];
        if (rule->effect == EFFECT_DENY && rule->kind != RULE_STATE_DIR &&
            !has_same_deny(wider, rule))
            add_unique(directories, rule->path);
    }
    for (struct record_iterator it = {}; config_next_record(wider->config, &it);) {
        const char *path = record_get_path(it.record);
        if (it.record->socket && has_socket_allowance(wider, path) &&
            !has_socket_allowance(narrower, path))
            add_unique(sockets, path);
    }
}

int policy_delta_add(struct policy_delta *delta, const struct config *before,
                     const struct config *after, const mrw_caller *caller, struct error *err)
{
    AUTO_POLICY struct policy *old = policy_new(before, caller, err);
    AUTO_POLICY struct policy *new = old ? policy_new(after, caller, err) : nullptr;
    AUTO_STRING_LIST struct string_list less_restricted = {};

    if (!new)
        return -1;
    add_differences(old, new, &delta->narrowed, &delta->closed_sockets);
    add_differences(new, old, &less_restricted, &delta->opened_sockets);
    for (size_t i = 0; i < less_restricted.count; i++)
        if (is_writable(new, less_restricted.items[i]))
            add_unique(&delta->widened, less_restricted.items[i]);
    return less_restricted.arena.failed ? fail_memory(err) : check_allocations(delta, err);
}

int policy_delta_add_all_callers(struct policy_delta *delta, const struct config *before,
                                 const struct config *after, struct error *err)
{
    /* A capped tool that stays capped loses no more than an uncapped one. */
    const char *new_cap = nullptr;
    for (size_t i = 0; i < after->cap_count; i++)
        if (find_name_index(before->caps, before->cap_count, after->caps[i]) < 0)
            new_cap = after->caps[i];

    for (mrw_mode mode = 0; mode <= MRW_MODE_DANGER_FULL_ACCESS; mode++)
        if (policy_delta_add(delta, before, after, &(mrw_caller){mode, MRW_TOOL_USER}, err) < 0 ||
            (after->cap_count > 0 &&
             policy_delta_add(delta, before, after, &(mrw_caller){mode, new_cap}, err) < 0))
            return -1;
    return 0;
}

int policy_delta_add_revoked(struct policy_delta *delta, const struct string_list *paths,
                             const struct config *config, const mrw_caller *caller,
                             bool only_foreign, struct error *err)
{
    AUTO_POLICY struct policy *policy = policy_new(config, caller, err);
    if (!policy)
        return -1;
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        const struct rule *deny = find_deny(policy, path);
        if (only_foreign ? deny && rule_get_owner(deny) : !is_writable(policy, path))
            add_unique(&delta->narrowed, path);
        if (!only_foreign && policy->mode != MRW_MODE_DANGER_FULL_ACCESS &&
            !has_socket_allowance(policy, path))
            add_unique(&delta->closed_sockets, path);
    }
    return check_allocations(delta, err);
}
