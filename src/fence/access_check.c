#include "fence/access_check.h"

#include <string.h>

#include "base/open_nofollow.h"
#include "base/os.h"
#include "base/path.h"
#include "config/git.h"
#include "config/path_info.h"
#include "fence/case_fold.h"
#include "fence/denial_message.h"
#include "policy/grants.h"

const char *fence_make_absolute(const char *primary, const char *path, char buffer[PATH_MAX],
                                struct error *err)
{
    if (!path || !*path)
        return fail_null(err, MRW_E_USAGE, "the path is empty");
    if (path[0] == '/' && strnlen(path, PATH_MAX) < PATH_MAX)
        return path;
    if (path_join(buffer, primary, path) == 0)
        return buffer;
    return fail_null(err, MRW_E_UNSUPPORTED_PATH, "%.200s... is longer than %d bytes", path,
                     PATH_MAX - 1);
}

const struct rule *fence_check_lexical(const struct policy *policy, const char *path)
{
    struct rule_match match;

    if (!path_is_normalized(path))
        return nullptr;
    policy_match_path(policy, path, &match);

    const struct rule *allow = match.allow;
    if (!allow || match.deny || match.pin || path[allow->length] == '\0')
        return nullptr;
    /* Under "/", a denied path may have an alias without a symlink, such as a macOS firmlink. */
    if (match.outer->contains_deny &&
        (allow->kind == RULE_FULL_ACCESS || find_case_folded_rule(policy, path)))
        return nullptr;
    /* A root that was added through a symlink also depends on the symlink's current target. */
    if (allow->record && strcmp(allow->record->path, allow->path) != 0 &&
        record_read_state(allow->record, nullptr) != MRW_STATE_AVAILABLE)
        return nullptr;
    return allow;
}

static bool covers_path(const char *directory, const char *path, enum access_kind kind)
{
    return kind == ACCESS_ENTRY ? path_is_below(path, directory) : path_is_within(path, directory);
}

static bool rule_allows(const struct policy *policy, const struct rule *rule, const char *path,
                        enum access_kind kind)
{
    if (!rule || !covers_path(rule->path, path, kind))
        return false;
    if (rule->record)
        return record_read_state(rule->record, nullptr) == MRW_STATE_AVAILABLE;
    return rule->kind == RULE_WORKSPACE_TEMP ? ensure_cache_directory(&policy->config->user_dirs)
                                             : is_canonical_directory(rule->path);
}

/* Returns 1. */
static int set_decision(struct access_decision *decision, enum rule_kind kind,
                        const char *directory)
{
    decision->rule = kind;
    return path_copy(decision->rule_path, directory) == 0;
}

/* Finding the granted git directories requires all record states, so it is done only for a path
 * inside a repository. Returns 1 if one of them allows the access, 0 if none does, or -1. */
static int check_git_directories(const struct policy *policy, enum access_kind kind,
                                 struct access_decision *decision, struct error *err)
{
    AUTO_GRANTS struct grants grants = {};
    char directory[PATH_MAX];

    path_copy(directory, decision->path);
    while (git_has_repository_component(directory) && !git_is_repository(directory))
        path_strip_name(directory);
    if (!git_has_repository_component(directory))
        return 0;

    if (grants_compute(policy, &grants, err) < 0)
        return -1;
    for (size_t i = 0; i < grants.allows.count; i++) {
        const struct grant *grant = &grants.allows.items[i];
        if (grant->kind == RULE_GIT_DIR && covers_path(grant->path, decision->path, kind))
            return set_decision(decision, grant->kind, grant->path);
    }
    return 0;
}

/* Returns 1 if a rule allows the access, 0 if none does, or -1. */
static int check_allows(const struct policy *policy, const struct rule_match *match,
                        enum access_kind kind, struct access_decision *decision, struct error *err)
{
    const char *path = decision->path;
    struct stat status;

    if (match->device && kind == ACCESS_CONTENT && lstat(path, &status) == 0 &&
        S_ISCHR(status.st_mode))
        return set_decision(decision, RULE_DEVICE, match->device->path);
    if (rule_allows(policy, match->allow, path, kind))
        return set_decision(decision, match->allow->kind, match->allow->path);
    if (match->outer != match->allow && rule_allows(policy, match->outer, path, kind))
        return set_decision(decision, match->outer->kind, match->outer->path);
    return check_git_directories(policy, kind, decision, err);
}

int fence_check_canonical(const struct policy *policy, const char *requested_path,
                          enum access_kind kind, struct access_decision *decision,
                          struct error *err)
{
    const char *path = decision->path;
    struct rule_match match;

    policy_match_path(policy, path, &match);
    if (match.deny)
        return explain_rule(match.deny, policy, path, err);
    int allowed = check_allows(policy, &match, kind, decision, err);
    if (allowed <= 0)
        return allowed < 0 ? -1 : explain_no_grant(policy, requested_path, path, err);

    /* A pin, or a deny that matches after case folding, overrides the allow. */
    bool contains_deny = !match.outer || match.outer->contains_deny;
    const struct rule *rule = contains_deny ? find_case_folded_rule(policy, path) : nullptr;
    rule = rule ?: match.pin;
    if (!rule ||
        (rule->effect == EFFECT_PIN && kind != ACCESS_ENTRY && is_canonical_directory(path)))
        return 0;
    return explain_rule(rule, policy, path, err);
}

static int resolve_path(char out[PATH_MAX], const char *path, bool follow)
{
    /* One system call detects a path without symlinks; realpath() needs one per component. */
    if (!os_walk_is_preferred()) {
        AUTO_CLOSE int fd = os_open_cached(path, OS_OPEN_PATH, false);
        if (fd >= 0 || (errno == ENOENT && path_is_normalized(path)))
            return path_normalize(out, path);
    }
    return path_resolve(out, path, follow);
}

int fence_check_resolved(const struct policy *policy, const char *path, bool follow,
                         enum access_kind kind, struct access_decision *decision, struct error *err)
{
    if (resolve_path(decision->path, path, follow) == 0)
        return fence_check_canonical(policy, path, kind, decision, err);
    decision->path[0] = '\0';
    return fail_errno(err, "cannot resolve %s", path);
}

/* Whether the existing part of `path`, which `rule` allows lexically, has no symlink. */
static bool has_no_symlink(const char *path, const struct rule *rule)
{
    AUTO_CLOSE int fd = os_open_nofollow(path, OS_OPEN_PATH, 0);
    return fd >= 0 || (errno == ENOENT && is_canonical_directory(rule->path));
}

int fence_check(const struct policy *policy, const char *path, struct access_decision *decision,
                struct error *err)
{
    struct access_decision local_decision;
    char buffer[PATH_MAX];

    decision = decision ?: &local_decision;
    decision->path[0] = '\0';
    path = fence_make_absolute(policy->config->primary, path, buffer, err);
    if (!path)
        return -1;

    const struct rule *rule = fence_check_lexical(policy, path);
    if (rule && has_no_symlink(path, rule))
        set_decision(decision, rule->kind, rule->path);
    else if (policy_get_stream_fd(policy, path) >= 0)
        set_decision(decision, RULE_DEVICE, path);
    else
        return fence_check_resolved(policy, path, true, ACCESS_CONTENT, decision, err);
    return path_copy(decision->path, path);
}

bool fence_allows(const struct policy *policy, const char *path)
{
    return fence_check(policy, path, nullptr, nullptr) == 0;
}

bool fence_allows_metadata(const struct policy *policy, const char *path)
{
    struct access_decision decision;

    return fence_check_lexical(policy, path) ||
           (path_copy(decision.path, path) == 0 &&
            fence_check_canonical(policy, path, ACCESS_METADATA, &decision, nullptr) == 0);
}
