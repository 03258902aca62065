#include "fence/case_fold.h"

#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/path_case.h"

static char to_ascii_lower(char byte)
{
    return byte >= 'A' && byte <= 'Z' ? (char)(byte - 'A' + 'a') : byte;
}

/* Whether some volume may treat components `a` and `b` as equal. Non-ASCII folding depends on the
 * volume, and FAT also has short names and ignores trailing dots and spaces. */
static bool may_be_same_name(const char *a, size_t a_length, const char *b, size_t b_length)
{
    bool same = a_length == b_length;

    for (size_t i = 0; i < a_length; i++) {
        if ((a[i] & 0x80) || a[i] == '~')
            return true;
        same = same && to_ascii_lower(a[i]) == to_ascii_lower(b[i]);
    }
    for (size_t i = 0; i < b_length; i++)
        if (b[i] & 0x80)
            return true;
    return same || strchr(". ", a[a_length - 1]);
}

/* Returns the length of the prefix of `path` that may be a variant of `rule_path`, or 0. */
static size_t get_folded_prefix_length(const char *path, const char *rule_path)
{
    const char *cursor = path;
    bool differs = false;

    while (*rule_path && *cursor) {
        size_t length = strcspn(++cursor, "/"), rule_length = strcspn(++rule_path, "/");
        if (length == 0 || rule_length == 0)
            return 0;
        if (length != rule_length || memcmp(cursor, rule_path, length) != 0) {
            if (!may_be_same_name(cursor, length, rule_path, rule_length))
                return 0;
            differs = true;
        }
        cursor += length;
        rule_path += rule_length;
    }
    return differs && !*rule_path ? (size_t)(cursor - path) : 0;
}

/* Modifies `prefix`. Also returns true if the comparison is inconclusive. */
static bool may_be_same_file(char prefix[PATH_MAX], const char *rule_path)
{
    struct stat first, second;
    bool has_first = lstat(prefix, &first) == 0, has_second = lstat(rule_path, &second) == 0;

    /* If neither exists, creating one may create the other. */
    if (!has_first || !has_second)
        return has_first == has_second;
    return (first.st_dev == second.st_dev && first.st_ino == second.st_ino) ||
           path_normalize_case(prefix) < 0 || strcmp(prefix, rule_path) == 0;
}

const struct rule *find_case_folded_rule(const struct policy *policy, const char *path)
{
    const struct rule *pin = nullptr;
    char prefix[PATH_MAX];

    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct rule *rule = &policy->rules[i];
        if (rule->effect != EFFECT_DENY && rule->effect != EFFECT_PIN)
            continue;
        size_t length = get_folded_prefix_length(path, rule->path);
        if (length == 0 || (rule->effect == EFFECT_PIN && path[length] != '\0'))
            continue;
        path_copy(prefix, path);
        prefix[length] = '\0';
        if (!may_be_same_file(prefix, rule->path) || !rule_is_active(policy, rule))
            continue;
        if (rule->effect == EFFECT_DENY)
            return rule;
        pin = rule;
    }
    return pin;
}
