/* Applies the policy to one path, reading only the record states that affect it. */
#pragma once

#include <limits.h>

#include "policy/policy.h"

/* As in the kernel, an entry belongs to its directory, and content and metadata to the file. */
enum access_kind {
    ACCESS_CONTENT,  /* write or create the file; follows a final symlink */
    ACCESS_METADATA, /* change its mode or times; follows a final symlink */
    ACCESS_ENTRY,    /* create, remove or rename the directory entry */
};

struct access_decision {
    char path[PATH_MAX];      /* canonical; also set on a denial, and "" if it cannot be resolved */
    enum rule_kind rule;      /* the rule that allows the access */
    char rule_path[PATH_MAX]; /* the directory of that rule */
};

/* Checks ACCESS_CONTENT. `decision` may be NULL. A denial is much faster if `err` is NULL. */
[[nodiscard]] int fence_check(const struct policy *policy, const char *path,
                              struct access_decision *decision, struct error *err);
[[nodiscard]] bool fence_allows(const struct policy *policy, const char *path);
/* Checks ACCESS_METADATA. `path` is the canonical path that the kernel reports for a descriptor,
 * and need not be accessible or still exist. */
[[nodiscard]] bool fence_allows_metadata(const struct policy *policy, const char *path);

/* Joins a relative `path` to `primary`. Returns `path`, `buffer`, or NULL on failure. */
const char *fence_make_absolute(const char *primary, const char *path, char buffer[PATH_MAX],
                                struct error *err);
/* Fast path. Returns the rule that allows any access to absolute `path`, or NULL if inconclusive.
 * The caller must open `path` without following symlinks, which also proves the rule available. */
[[nodiscard]] const struct rule *fence_check_lexical(const struct policy *policy, const char *path);
/* Stores the canonical form of absolute `path` in `decision`, and checks it. `follow` applies to a
 * symlink in the last component. */
[[nodiscard]] int fence_check_resolved(const struct policy *policy, const char *path, bool follow,
                                       enum access_kind kind, struct access_decision *decision,
                                       struct error *err);
/* Checks `decision->path`, which is canonical. `requested_path` is used only in denial messages. */
[[nodiscard]] int fence_check_canonical(const struct policy *policy, const char *requested_path,
                                        enum access_kind kind, struct access_decision *decision,
                                        struct error *err);
