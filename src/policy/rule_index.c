#include "policy/rule_index.h"

#include <stdint.h>
#include <string.h>

struct rule_index {
    size_t *lengths; /* of the rules' paths: distinct and ascending, then SIZE_MAX */
    size_t mask;
    /* Open addressing, so the rules of one path are in one probe sequence. */
    struct rule_slot {
        uint32_t hash;
        struct rule *rule;
    } slots[];
};

static uint32_t hash_path(const char *path, size_t length)
{
    uint64_t hash = length, word = 0;

    for (size_t i = 0; i + sizeof(word) < length; i += sizeof(word)) {
        memcpy(&word, path + i, sizeof(word));
        hash = (hash ^ word ^ hash >> 29) * 0x9E3779B97F4A7C15u;
    }
    if (length >= sizeof(word))
        memcpy(&word, path + length - sizeof(word), sizeof(word));
    else
        memcpy(&word, path, length);
    hash = (hash ^ word ^ hash >> 29) * 0x9E3779B97F4A7C15u;
    return (uint32_t)(((hash ^ hash >> 32) * 0x9E3779B97F4A7C15u) >> 32);
}

static bool slot_matches(const struct rule_slot *slot, uint32_t hash, const char *path,
                         size_t length)
{
    return slot->hash == hash && slot->rule->length == length &&
           memcmp(slot->rule->path, path, length) == 0;
}

static void insert_rule(struct rule_index *index, struct rule *rule)
{
    uint32_t hash = hash_path(rule->path, rule->length);
    size_t i = hash & index->mask;

    /* Pins are inserted last, so each one finds all other rules with its path. */
    for (; index->slots[i].rule; i = (i + 1) & index->mask)
        if (rule->effect == EFFECT_PIN &&
            slot_matches(&index->slots[i], hash, rule->path, rule->length))
            index->slots[i].rule->contains_deny = true;
    index->slots[i] = (struct rule_slot){hash, rule};
}

static void insert_length(size_t *lengths, size_t *count, size_t length)
{
    size_t i = 0;

    while (lengths[i] < length)
        i++;
    if (lengths[i] == length)
        return;
    memmove(&lengths[i + 1], &lengths[i], ((*count)++ - i) * sizeof(*lengths));
    lengths[i] = length;
}

void rule_index_build(struct policy *policy)
{
    size_t size = 64, length_count = 1;

    while (size < policy->rule_count * 3)
        size *= 2;
    struct rule_index *index =
        arena_alloc(&policy->arena, sizeof(*index) + size * sizeof(struct rule_slot));
    size_t *lengths = arena_alloc(&policy->arena, (policy->rule_count + 1) * sizeof(*lengths));
    if (!index || !lengths)
        return;
    index->mask = size - 1;
    index->lengths = lengths;
    lengths[0] = SIZE_MAX;

    for (size_t i = 0; i < policy->rule_count; i++) {
        policy->rules[i].length = strlen(policy->rules[i].path);
        insert_rule(index, &policy->rules[i]);
        insert_length(lengths, &length_count, policy->rules[i].length);
    }
    policy->index = index;
}

/* Must be called for the outermost rule first. */
static void merge_rule(struct rule_match *match, const struct rule *rule, bool is_exact)
{
    if (rule->kind == RULE_DEVICE) {
        match->device = rule;
    } else if (rule->effect == EFFECT_ALLOW) {
        match->allow = rule;
        match->outer = match->outer ?: rule;
    } else if (rule->effect == EFFECT_DENY) {
        /* A foreign deny may be inactive, so the workspace's own takes precedence. */
        if (!match->deny || (rule_get_owner(match->deny) && !rule_get_owner(rule)))
            match->deny = rule;
    } else if (rule->effect == EFFECT_NONE) {
        match->none = rule;
    } else if (is_exact) {
        match->pin = rule;
    }
}

void rule_index_lookup(const struct rule_index *index, const char *path, struct rule_match *match)
{
    size_t path_length = strlen(path);

    *match = (struct rule_match){};
    for (const size_t *length = index->lengths; *length <= path_length; length++) {
        if (*length > 1 && *length < path_length && path[*length] != '/')
            continue;
        uint32_t hash = hash_path(path, *length);
        for (size_t i = hash & index->mask; index->slots[i].rule; i = (i + 1) & index->mask)
            if (slot_matches(&index->slots[i], hash, path, *length))
                merge_rule(match, index->slots[i].rule, *length == path_length);
    }
}
