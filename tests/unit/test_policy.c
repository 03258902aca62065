/* The policy and the validation of records, which are pure: no path here exists. */
#include "config/update.h"
#include "config/validate.h"
#include "policy/policy.h"
#include "support/fixture.h"

static const struct user_dirs user_dirs = {
    .home = "/h", .state_dir = "/h/state", .cache_dir = "/h/cache/own"};

static struct record *append_record(struct config *config, mrw_kind kind, const char *path,
                                    mrw_access access)
{
    return config_append_record(
        config, kind,
        &(struct record){.id = path, .path = path, .recorded_path = path, .access = access});
}

/* Returns 'a' for allow, 'd' for deny, or '-' if no rule matches `path`. */
static char get_decision(const struct config *config, mrw_mode mode, const char *tool,
                         const char *path)
{
    struct rule_match match;
    struct error err;

    AUTO_POLICY struct policy *policy = policy_new(config, &(mrw_caller){mode, tool}, &err);
    assert_non_null(policy);
    policy_match_path(policy, path, &match);
    return match.deny ? 'd' : match.allow || match.device ? 'a' : '-';
}

/* `expected` has the decisions in read-only, workspace-write and danger-full-access mode. */
static void assert_decisions(const struct config *config, const char *tool, const char *path,
                             const char *expected)
{
    char actual[] = {get_decision(config, MRW_MODE_READ_ONLY, tool, path),
                     get_decision(config, MRW_MODE_WORKSPACE_WRITE, tool, path),
                     get_decision(config, MRW_MODE_DANGER_FULL_ACCESS, tool, path), '\0'};
    assert_string_equal(actual, expected);
}

static void test_decisions_for_every_mode_and_access(void **state)
{
    AUTO_CONFIG struct config *config = config_new("/w/app", &user_dirs);

    (void)state;
    append_record(config, MRW_KIND_ROOT, "/w/lib", MRW_ACCESS_INHERIT);
    append_record(config, MRW_KIND_ROOT, "/w/ro", MRW_ACCESS_READ_ONLY);
    append_record(config, MRW_KIND_ROOT, "/w/rw", MRW_ACCESS_READ_WRITE);
    append_record(config, MRW_KIND_ALLOWANCE, "/w/cache", MRW_ACCESS_INHERIT);
    append_record(config, MRW_KIND_PROTECTED, "/w/rw/keep", MRW_ACCESS_INHERIT);

    assert_decisions(config, nullptr, "/w/app/f", "-aa");
    assert_decisions(config, nullptr, "/w/lib/f", "-aa");
    assert_decisions(config, nullptr, "/w/ro/f", "ddd");
    assert_decisions(config, nullptr, "/w/rw/f", "aaa");
    assert_decisions(config, nullptr, "/w/lib2/f", "--a");
    assert_decisions(config, nullptr, "/w/cache/f", "-aa");
    assert_decisions(config, nullptr, "/w/rw/keep/f", "ddd");
    assert_decisions(config, nullptr, "/h/cache/own/f", "-aa");
    assert_decisions(config, nullptr, "/h/state/f", "ddd");
    assert_decisions(config, nullptr, "/dev/null", "aaa");
    assert_decisions(config, nullptr, "/dev/sda", "--a");
}

static void test_full_access_with_no_deny_is_unconfined(void **state)
{
    AUTO_CONFIG struct config *config = config_new("/w/app", &user_dirs);

    (void)state;
    append_record(config, MRW_KIND_ROOT, "/w/lib", MRW_ACCESS_INHERIT);
    assert_decisions(config, nullptr, "/h/state/f", "dda");
}

static void test_cap_applies_to_its_tool_and_unnamed_tools_but_not_the_user(void **state)
{
    AUTO_CONFIG struct config *config = config_new("/w/app", &user_dirs);

    (void)state;
    append_record(config, MRW_KIND_ROOT, "/w/rw", MRW_ACCESS_READ_WRITE);
    config_append_cap(config, "bash");
    assert_decisions(config, "bash", "/w/rw/f", "ddd");
    assert_decisions(config, "Bash", "/w/rw/f", "ddd");
    assert_decisions(config, nullptr, "/w/rw/f", "ddd");
    assert_decisions(config, "write", "/w/rw/f", "aaa");
    assert_decisions(config, MRW_TOOL_USER, "/w/rw/f", "aaa");
    assert_decisions(config, "bash", "/w/app/f", "-aa");
}

#ifdef __APPLE__
#define TMP "/private/tmp"
#else
#define TMP "/tmp"
#endif

static void test_tmp_is_not_granted_if_it_contains_restricted_paths(void **state)
{
    AUTO_CONFIG struct config *default_config = config_new("/w/app", &user_dirs);
    AUTO_CONFIG struct config *primary = config_new(TMP "/app", &user_dirs);
    AUTO_CONFIG struct config *state_in_tmp =
        config_new("/w/app", &(struct user_dirs){.state_dir = TMP "/state"});

    (void)state;
    assert_decisions(primary, nullptr, TMP "/sibling", "--a");
    assert_decisions(state_in_tmp, nullptr, TMP "/f", "--a");

    append_record(default_config, MRW_KIND_ROOT, TMP "/lib", MRW_ACCESS_INHERIT);
    config_append_cap(default_config, "bash");
    assert_decisions(default_config, "write", TMP "/f", "-aa");
    assert_decisions(default_config, "bash", TMP "/f", "--a");
    append_record(default_config, MRW_KIND_PROTECTED, TMP "/lib/keep", MRW_ACCESS_INHERIT);
    assert_decisions(default_config, "write", TMP "/f", "--a");
}

static void test_only_the_ancestors_of_a_deny_are_pinned(void **state)
{
    static const char *const pinned[] = {"/w/app/a", "/w/app/a/b", "/w/app/a/c", "/w/app/a-z"};
    static const char *const unpinned[] = {"/w/app/a/file", "/w/app/b", "/w/app/a/b/x2"};
    AUTO_CONFIG struct config *config = config_new("/w/app", &user_dirs);
    struct rule_match match;
    struct error err;

    (void)state;
    append_record(config, MRW_KIND_PROTECTED, "/w/app/a/c/x", MRW_ACCESS_INHERIT);
    append_record(config, MRW_KIND_PROTECTED, "/w/app/a-z/x", MRW_ACCESS_INHERIT);
    append_record(config, MRW_KIND_PROTECTED, "/w/app/a/b/x", MRW_ACCESS_INHERIT);
    AUTO_POLICY struct policy *policy = policy_new(config, nullptr, &err);
    for (size_t i = 0; i < COUNT_OF(pinned); i++) {
        policy_match_path(policy, pinned[i], &match);
        assert_non_null(match.pin);
    }
    for (size_t i = 0; i < COUNT_OF(unpinned); i++) {
        policy_match_path(policy, unpinned[i], &match);
        assert_true(match.allow && !match.pin && !match.deny);
    }
}

static void test_invalid_records_grant_nothing_but_still_deny(void **state)
{
    AUTO_CONFIG struct config *config = config_new("/w/app", &user_dirs);

    (void)state;
    append_record(config, MRW_KIND_ROOT, "/w/inner/x", MRW_ACCESS_INHERIT);
    append_record(config, MRW_KIND_ROOT, "/w/inner-not", MRW_ACCESS_INHERIT);
    append_record(config, MRW_KIND_ROOT, "/w/inner", MRW_ACCESS_INHERIT);
    append_record(config, MRW_KIND_ROOT, "/h", MRW_ACCESS_INHERIT);
    append_record(config, MRW_KIND_ROOT, "/w/twin", MRW_ACCESS_INHERIT)->id = "same";
    append_record(config, MRW_KIND_ROOT, "/w/ro", MRW_ACCESS_READ_ONLY)->id = "same";
    append_record(config, MRW_KIND_PROTECTED, "/w/app/keep/", MRW_ACCESS_INHERIT)->recorded_path =
        nullptr;
    config_validate(config);

    assert_decisions(config, nullptr, "/w/inner/x/f", "--a");
    assert_decisions(config, nullptr, "/w/inner/f", "--a");
    assert_decisions(config, nullptr, "/w/inner-not/f", "-aa");
    assert_decisions(config, nullptr, "/h/f", "--a");
    assert_decisions(config, nullptr, "/w/twin/f", "--a");
    assert_decisions(config, nullptr, "/w/ro/f", "ddd");
    assert_decisions(config, nullptr, "/w/app/keep/f", "ddd");

    config_remove_record(config, MRW_KIND_ROOT, 0);
    config_validate(config);
    assert_decisions(config, nullptr, "/w/inner/f", "-aa");
}

static void test_alias_and_order_do_not_change_grants(void **state)
{
    AUTO_CONFIG struct config *before = config_new("/w/app", &user_dirs);
    struct error err;

    (void)state;
    append_record(before, MRW_KIND_ROOT, "/w/a", MRW_ACCESS_INHERIT);
    append_record(before, MRW_KIND_ROOT, "/w/b", MRW_ACCESS_INHERIT);
    AUTO_CONFIG struct config *after = config_copy(before);
    assert_ok(config_move_root(after, 0, 2, &err));
    assert_ok(config_set_alias(after, 0, "b", &err));
    assert_false(config_grants_differ(before, after));
    assert_ok(config_set_access(after, 0, MRW_ACCESS_READ_WRITE, &err));
    assert_true(config_grants_differ(before, after));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_decisions_for_every_mode_and_access),
        cmocka_unit_test(test_full_access_with_no_deny_is_unconfined),
        cmocka_unit_test(test_cap_applies_to_its_tool_and_unnamed_tools_but_not_the_user),
        cmocka_unit_test(test_tmp_is_not_granted_if_it_contains_restricted_paths),
        cmocka_unit_test(test_only_the_ancestors_of_a_deny_are_pinned),
        cmocka_unit_test(test_invalid_records_grant_nothing_but_still_deny),
        cmocka_unit_test(test_alias_and_order_do_not_change_grants),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
