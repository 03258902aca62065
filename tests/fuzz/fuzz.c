/* See fuzz.h. */
#include "fuzz/fuzz.h"

#include "base/path.h"
#include "base/utf8.h"
#include "config/update.h"
#include "policy/policy.h"
#include "protocol/config_codec.h"

static void require_printable(const char *text)
{
    for (size_t remaining = strlen(text); remaining > 0;) {
        unsigned character;
        size_t length = utf8_decode(text, remaining, &character);
        REQUIRE(length > 0 && !is_control_character(character));
        text += length;
        remaining -= length;
    }
}

int require_valid_error(const struct error *err)
{
    REQUIRE(err->code != MRW_OK && *err->message);
    require_printable(err->message);
    require_printable(err->hint);
    return 0;
}

struct config *create_sample_config(void)
{
    static char app[PATH_MAX], lib[PATH_MAX];
    REQUIRE(*app || (realpath("app", app) && realpath("lib", lib)));
    struct config *config =
        config_new(app, &(struct user_dirs){.home = "/h", .state_dir = "/h/state"});
    struct record root = {.id = "a1", .path = lib, .recorded_path = lib, .alias = "lib"};
    REQUIRE(config && config_append_record(config, MRW_KIND_ROOT, &root));
    return config;
}

static bool strings_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

void require_equal_configs(const struct config *a, const struct config *b)
{
    REQUIRE(!config_grants_differ(a, b));
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        REQUIRE(a->lists[kind].count == b->lists[kind].count);
        for (size_t i = 0; i < a->lists[kind].count; i++) {
            const struct record *x = &a->lists[kind].items[i], *y = &b->lists[kind].items[i];
            REQUIRE(strings_equal(x->id, y->id) && strings_equal(x->alias, y->alias));
            REQUIRE(strings_equal(x->recorded_path, y->recorded_path));
            REQUIRE(x->access == y->access && !x->validation_error == !y->validation_error);
        }
    }

    struct error err;
    AUTO_POLICY struct policy *policy = policy_new(b, nullptr, &err);
    REQUIRE(policy);
    for (size_t i = 0; i < policy->rule_count; i++) {
        const struct rule *rule = &policy->rules[i];
        REQUIRE(path_is_normalized(rule->path));
        if (rule->effect == EFFECT_ALLOW && rule->record)
            REQUIRE(!rule->record->validation_error &&
                    !path_overlaps(rule->path, b->user_dirs.state_dir) &&
                    !path_is_within(b->user_dirs.home, rule->path));
    }
}

struct config *round_trip_config(const struct config *config)
{
    struct error err;
    AUTO_JSON cJSON *result = config_encode(config);
    AUTO_FREE char *json = cJSON_PrintUnformatted(result);
    struct config *decoded = config_decode(json, &err);
    REQUIRE(decoded);
    return decoded;
}
