#include "fence/denial_message.h"

#include <string.h>

#include "base/escape.h"
#include "base/path.h"
#include "config/git.h"
#include "config/path_info.h"
#include "config/path_rules.h"
#include "config/record_status.h"

static int set_denying_rule(const char *rule_name, struct error *err)
{
    err->rule = rule_name;
    return -1;
}

static const char *find_denied_descendant(const struct policy *policy, const char *directory)
{
    for (size_t i = 0; i < policy->rule_count; i++)
        if (policy->rules[i].effect == EFFECT_DENY &&
            path_is_within(policy->rules[i].path, directory))
            return policy->rules[i].path;
    return directory;
}

int explain_rule(const struct rule *rule, const struct policy *policy, const char *path,
                 struct error *err)
{
    const char *denied = rule->path, *owner = rule_get_owner(rule);

    if (!err)
        return -1;
    if (owner && rule->kind == RULE_PROTECTED) {
        fail(err, MRW_E_DENIED, "%s is in the path %s, which the workspace %s protects", path,
             denied, owner);
        hint(err, "to allow it: mrw -w %s protect --remove %s", QUOTED(owner), QUOTED(denied));
    } else if (owner) {
        fail(err, MRW_E_DENIED, "%s is in %s, which is a read-only root of the workspace %s", path,
             denied, owner);
        hint(err, "to write in the root, make it the primary: mrw -w %s run -- COMMAND",
             QUOTED(denied));
    } else if (rule->kind == RULE_READ_ONLY_ROOT) {
        fail(err, MRW_E_DENIED, "%s is in the read-only root %s", path, denied);
        hint(err, "to allow it: mrw access %s inherit", QUOTED(denied));
    } else if (rule->kind == RULE_TOOL_CAP && policy->tool) {
        fail(err, MRW_E_DENIED, "%s is in the root %s, which is read-only for the capped tool '%s'",
             path, denied, policy->tool);
        hint(err, "to allow it: mrw cap --remove %s", QUOTED(policy->tool));
    } else if (rule->kind == RULE_TOOL_CAP) {
        fail(err, MRW_E_DENIED,
             "%s is in the root %s, and a call that names no tool gets the strictest cap", path,
             denied);
        hint(err, "specify the tool, or remove the caps in `mrw list`: mrw cap --remove TOOL");
    } else if (rule->kind == RULE_PROTECTED) {
        fail(err, MRW_E_DENIED, "%s is in the protected path %s", path, denied);
        hint(err, "to allow it: mrw protect --remove %s", QUOTED(denied));
    } else if (rule->kind == RULE_STATE_DIR) {
        fail(err, MRW_E_DENIED, "%s is in mrw's state directory", path);
        hint(err, "the state directory is never writable; modify a workspace with commands such as "
                  "mrw add");
    } else {
        fail(err, MRW_E_DENIED, "cannot rename, replace or remove %s: it contains the read-only %s",
             path, find_denied_descendant(policy, denied));
        hint(err, "modify the directory's contents, or remove the read-only rule; see `mrw list`");
    }
    return set_denying_rule(rule_get_name(rule->kind), err);
}

/* If `path` is in a granting record that is unavailable, sets `err` and returns true. */
static bool explain_unavailable_record(const struct config *config, const char *path,
                                       struct error *err)
{
    static const char *const rules[] = {nullptr, "missing-root", "redirected-root", "invalid-root"};
    char target[PATH_MAX];
    struct error cause;

    for (struct record_iterator it = {.granting_only = true}; config_next_record(config, &it);) {
        if (!path_is_within(path, record_get_path(it.record)) &&
            !(it.record->path && path_is_within(path, it.record->path)))
            continue;
        struct record_status status = {record_read_state(it.record, target), .target = target};
        if (status.state == MRW_STATE_AVAILABLE)
            continue;
        record_status_explain(config, it.kind, it.index, &status, &cause);
        fail(err, MRW_E_DENIED, "%s is not granted: %s", path, cause.message);
        hint(err, "%s", cause.hint);
        set_denying_rule(rules[status.state], err);
        return true;
    }
    return false;
}

static bool can_be_root(const struct config *config, const char *directory)
{
    return !path_overlaps(directory, config->primary) &&
           check_not_reserved(directory, &config->user_dirs, nullptr) == 0;
}

/* Sets `directory` to the git top level of `path`, or else to its nearest existing ancestor. */
static void find_suggested_root(const struct config *config, const char *path,
                                char directory[PATH_MAX])
{
    char top[PATH_MAX];

    path_copy(directory, path);
    while (!is_canonical_directory(directory) && path_strip_name(directory))
        ;
    path_copy(top, directory);
    if (git_find_top_level(top, config->user_dirs.home) && !path_overlaps(top, config->primary))
        path_copy(directory, top);
}

/* Sets the hint for a `path` outside all roots. `rule` is the innermost matching rule, or NULL. */
static void suggest_root(const struct policy *policy, const char *path, const struct rule *rule,
                         struct error *err)
{
    const char *option = policy_is_primary_writable(policy) ? "" : "--access read-write ";
    char directory[PATH_MAX], parent[PATH_MAX];

    find_suggested_root(policy->config, path, directory);
    bool addable = can_be_root(policy->config, directory);
    path_copy(parent, path);
    path_strip_name(parent);

    if (rule && rule->kind == RULE_SHARED_TEMP && (!addable || strcmp(directory, rule->path) == 0))
        hint(err,
             "%s is not granted because it contains the primary, the state directory or a "
             "read-only path; use $TMPDIR, or: mrw add DIR",
             rule->path);
    else if (addable && access(directory, W_OK) < 0 && errno == EACCES)
        hint(err, "the permissions of %s also deny writing; if they change: mrw add %s", directory,
             QUOTED(directory));
    else if (addable)
        hint(err, "to allow it: mrw add %s%s", option, QUOTED(directory));
    else if (can_be_root(policy->config, parent) && access(parent, F_OK) < 0 && errno == ENOENT)
        hint(err, "create the parent directory, then add it: mrw add %s%s", option, QUOTED(parent));
    else
        hint(err, "%s cannot be a root; add another directory as a root: mrw add DIR", directory);
}

int explain_no_grant(const struct policy *policy, const char *requested_path, const char *path,
                     struct error *err)
{
    const struct config *config = policy->config;
    char normalized[PATH_MAX];
    struct rule_match match;

    if (!err)
        return -1;
    policy_match_path(policy, path, &match);
    const struct rule *rule = match.allow ?: match.none;
    bool has_symlink =
        path_normalize(normalized, requested_path) == 0 && strcmp(normalized, path) != 0;
    /* Only a path with a symlink can be in a root without matching a rule. */
    if ((rule && explain_unavailable_record(config, path, err)) ||
        (has_symlink && explain_unavailable_record(config, normalized, err)))
        return -1;

    if (rule && rule->kind == RULE_PRIMARY && !is_canonical_directory(rule->path)) {
        fail(err, MRW_E_DENIED, "%s is not granted: the primary %s is missing", path, rule->path);
        hint(err, "restore the primary directory to reactivate its grant");
        return set_denying_rule("missing-root", err);
    }
    if (match.allow && strcmp(path, rule->path) == 0) {
        fail(err, MRW_E_DENIED, "cannot create, rename or remove %s: only its contents are granted",
             path);
        hint(err, "modify the directory's contents instead");
        return set_denying_rule("root-itself", err);
    }
    if (rule && !match.allow && !policy_is_primary_writable(policy) &&
        (rule->kind != RULE_SHARED_TEMP || find_shared_temp_directory(config, path))) {
        fail(err, MRW_E_DENIED, "%s is not writable in read-only mode", path);
        hint(err, "use --mode workspace-write");
        if (rule->kind == RULE_ROOT)
            hint(err, "%s, or allow this root in every mode: mrw access %s read-write", err->hint,
                 QUOTED(rule->path));
        return set_denying_rule("read-only-mode", err);
    }

    if (has_symlink)
        fail(err, MRW_E_DENIED, "%s resolves to %s, which is outside the roots of %s",
             requested_path, path, config->primary);
    else
        fail(err, MRW_E_DENIED, "%s is outside the roots of %s", path, config->primary);
    suggest_root(policy, path, rule, err);
    return set_denying_rule("outside", err);
}
