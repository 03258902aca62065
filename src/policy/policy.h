/* The policy: the only code that decides where a workspace may write. It is an immutable function
 * of the config, the mode and the tool, so it can be cached and shared between threads.
 *
 * An allow rule applies only while its directory is available. The fence checks that for the one
 * rule that it uses; grants.h checks it for all rules, for the providers. */
#pragma once

#include "config/config.h"

enum rule_kind {
    RULE_PRIMARY,
    RULE_ROOT,
    RULE_ALLOWANCE,
    RULE_GIT_DIR,
    RULE_WORKSPACE_TEMP, /* the workspace's cache directory */
    RULE_SHARED_TEMP,    /* such as /tmp */
    RULE_FULL_ACCESS,    /* "/" in danger-full-access */
    RULE_DEVICE,         /* may be opened for writing, but not changed */
    RULE_READ_ONLY_ROOT,
    RULE_TOOL_CAP,
    RULE_PROTECTED,
    RULE_STATE_DIR,
    RULE_PIN, /* an ancestor of a deny: it cannot be renamed, replaced or removed */
};

enum effect {
    EFFECT_NONE, /* grants nothing; used for denial messages */
    EFFECT_ALLOW,
    EFFECT_DENY,
    EFFECT_PIN,
};

struct rule {
    enum rule_kind kind;
    enum effect effect;
    const char *path; /* normalized; except for a pin, the rule covers its subtree too */
    size_t length;
    const struct record *record; /* the source of the rule, or NULL */
    mrw_kind record_kind;        /* the list that contains `record`, unless it is a foreign deny */
    bool contains_deny;          /* a deny exists below `path` */
};

struct policy {
    struct arena arena;
    const struct config *config; /* borrowed: it must outlive the policy */
    mrw_mode mode;
    const char *tool; /* as in mrw_caller */
    bool capped;
    bool unconfined; /* danger-full-access with no denies: commands need no sandbox */
    struct rule *rules;
    size_t rule_count;
    struct rule_index *index;
};

[[nodiscard]] struct policy *policy_new(const struct config *config, const mrw_caller *caller,
                                        struct error *err);
void policy_free(struct policy *policy);
DEFINE_CLEANUP(struct policy *, policy_free)
#define AUTO_POLICY CLEANUP(policy_freep)

/* The rules that apply to one path. Each may be NULL. */
struct rule_match {
    const struct rule *deny;  /* overrides any allow */
    const struct rule *pin;   /* on the path itself */
    const struct rule *allow; /* the innermost allow */
    const struct rule *outer; /* the outermost allow, the fallback if `allow` is unavailable */
    const struct rule *device;
    const struct rule *none; /* the innermost rule with EFFECT_NONE */
};

/* Finds the active rules for normalized `path`, in time independent of the number of rules. */
void policy_match_path(const struct policy *policy, const char *path, struct rule_match *match);
/* Returns the primary of the workspace that stores `rule` if it is a foreign deny, else NULL. */
const char *rule_get_owner(const struct rule *rule);
/* False for a foreign deny if neither its path nor its owner exists, so that a deleted project's
 * records block nothing. Also false for a pin that only such denies need. */
bool rule_is_active(const struct policy *policy, const struct rule *rule);
/* Returns the name that errors and `mrw check` use for `kind`, such as "read-only-root". */
const char *rule_get_name(enum rule_kind kind);
/* Whether the foreign deny `record` is active and overlaps the primary or a granting record. */
bool foreign_deny_restricts_workspace(const struct config *config, const struct record *record);
enum rule_kind foreign_deny_get_rule_kind(const struct record *record);

/* Whether the mode, the cap and the access level allow writes to `root`. Ignores its disk state. */
bool policy_is_root_writable(const struct policy *policy, const struct record *root);
bool policy_is_primary_writable(const struct policy *policy);
/* Returns 1 for /dev/stdout and 2 for /dev/stderr if the caller is MRW_TOOL_USER, else -1. A tool
 * must not write to its host's standard streams. */
int policy_get_stream_fd(const struct policy *policy, const char *path);
