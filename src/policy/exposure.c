#include "policy/exposure.h"

#include "base/path.h"
#include "config/git.h"
#include "config/path_rules.h"
#include "config/record_status.h"

static bool git_directory_contains(const struct record_status *root, const char *path)
{
    return root->git_dir && path_is_within(path, root->git_dir);
}

/* Also returns true if the record states cannot be read. */
static bool is_in_granted_git_directory(const struct config *config, const char *path)
{
    AUTO_RECORD_STATES struct record_states states = {};

    if (!git_has_repository_component(path))
        return false;
    if (config_read_states(config, &states, nullptr) < 0)
        return true;
    for (struct record_iterator it = {}; config_next_record(config, &it);)
        if (git_directory_contains(&states.lists[it.kind][it.index], path))
            return true;
    return git_directory_contains(&states.primary, path);
}

bool sandbox_can_modify_entry(const struct policy *policy, const char *entry)
{
    bool granted = false;

    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct rule *rule = &policy->rules[i];
        if (rule->kind == RULE_PIN || rule->kind == RULE_SHARED_TEMP ||
            !path_is_within(entry, rule->path))
            continue;
        /* EFFECT_NONE allows in another mode, and a tool cap allows for another tool. */
        if (rule->effect != EFFECT_DENY || rule->kind == RULE_TOOL_CAP)
            granted = true;
        else if (rule_is_active(policy, rule))
            return false;
    }
    return granted || find_shared_temp_directory(policy->config, entry) ||
           is_in_granted_git_directory(policy->config, entry);
}

/* path_resolve() also normalizes letter case on macOS. */
static bool is_trusted_entry(const void *policy, const char *entry)
{
    char canonical[PATH_MAX];
    return path_resolve(canonical, entry, false) == 0 &&
           !sandbox_can_modify_entry(policy, canonical);
}

bool sandbox_can_modify(const struct policy *policy, const char *path)
{
    char resolved[PATH_MAX];
    return path_resolve_trusted(resolved, path, is_trusted_entry, policy) < 0 ||
           !is_trusted_entry(policy, resolved);
}
