/* Tests of path functions, escaping, shell quoting and string lists. */
#include <stdio.h>
#include <string.h>

#include "base/escape.h"
#include "base/path.h"
#include "base/string_buffer.h"
#include "base/string_list.h"
#include "support/checked.h"
#include "support/fixture.h"

static void test_containment_compares_whole_components(void **state)
{
    (void)state;
    assert_true(path_is_within("/x/lib/a", "/x/lib"));
    assert_true(path_is_within("/x/lib", "/x/lib"));
    assert_true(path_is_within("/x", "/"));
    assert_false(path_is_within("/x/lib2", "/x/lib"));
    assert_false(path_is_within("/x", ""));
    assert_false(path_is_below("/x/lib", "/x/lib"));
    assert_true(path_compare("/x/lib/z", "/x/lib-a") < 0);
}

static void test_is_normalized_accepts_only_normalized_absolute_paths(void **state)
{
    static const char *const normalized[] = {"/", "/a", "/a/.b", "/a/...", "/a/..b/c"};
    static const char *const unnormalized[] = {"",      "a",  "//",    "/a/",
                                               "/a//b", "/.", "/a/..", "/a/./b"};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(normalized); i++)
        assert_true(path_is_normalized(normalized[i]));
    for (size_t i = 0; i < COUNT_OF(unnormalized); i++)
        assert_false(path_is_normalized(unnormalized[i]));
}

static void assert_resolves(const char *path, bool follow, const char *expected)
{
    char out[PATH_MAX];

    assert_ok(path_resolve(out, FIXTURE_PATH(path), follow));
    assert_string_equal(out, FIXTURE_PATH(expected));
}

static void test_resolve_follows_symlinks_like_the_kernel(void **state)
{
    char out[PATH_MAX];

    (void)state;
    run_shell(
        "mkdir other/deep && ln -s ../other/deep app/link && ln -s link/new app/dangling && ln "
        "-s loop app/loop");
    assert_resolves("app/link/../file", true, "other/file");
    assert_resolves("app//./link/a/b/", true, "other/deep/a/b");
    assert_resolves("app/dangling", true, "other/deep/new");
    assert_resolves("app/dangling/below", false, "other/deep/new/below");
    assert_resolves("app/dangling", false, "app/dangling");
    assert_int_equal(path_resolve(out, FIXTURE_PATH("app/loop"), true), -1);
    assert_int_equal(errno, ELOOP);
    assert_int_equal(path_resolve(out, FIXTURE_PATH("app/absent/../link"), true), -1);
    assert_int_equal(errno, ENOENT);
}

static void test_normalize_resolves_symlinks_only_before_dot_dot(void **state)
{
    char out[PATH_MAX];

    (void)state;
    run_shell("mkdir -p other/deep/er && ln -s ../other/deep app/link");
    assert_ok(path_normalize_physical(out, FIXTURE_PATH("lib/../app/link/er/../")));
    assert_string_equal(out, FIXTURE_PATH("app/link"));
    assert_ok(path_normalize_physical(out, FIXTURE_PATH("app/link/..")));
    assert_string_equal(out, FIXTURE_PATH("other"));
}

static void test_escape_replaces_control_characters(void **state)
{
    char small[16];

    (void)state;
    assert_string_equal(ESCAPED("é \033[2J\n"), "é \\x1b[2J\\x0a");
    assert_string_equal(ESCAPED("\xc2\x9b\xff\xc0\xaf"), "\\xc2\\x9b\\xff\\xc0\\xaf");
    assert_string_equal(escape_text(small, sizeof(small), "éééééééééé"), "ééééé...");
}

static void test_quoted_word_round_trips_through_the_shell(void **state)
{
    static const char *const words[] = {"",           "plain/path", "a b", "it's",
                                        "$(touch x)", "\\'\n\033f", "~",   "é*"};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        char script[PATH_MAX + 32];
        snprintf(script, sizeof(script), "printf %%s %s >word", QUOTED(words[i]));
        create_file("script", script);
        run_shell("bash script");
        assert_file_content("word", words[i]);
    }
}

static void test_string_list_is_null_terminated(void **state)
{
    AUTO_STRING_LIST struct string_list list = {};

    (void)state;
    for (size_t i = 0; i < 100; i++) {
        strlist_printf(&list, "%zu", i);
        assert_null(list.items[i + 1]);
    }
    for (size_t i = 0; i < 100; i++)
        assert_int_equal(parse_int_checked(list.items[i]), i);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_containment_compares_whole_components),
        cmocka_unit_test(test_is_normalized_accepts_only_normalized_absolute_paths),
        FIXTURE_TEST(test_resolve_follows_symlinks_like_the_kernel),
        FIXTURE_TEST(test_normalize_resolves_symlinks_only_before_dot_dot),
        cmocka_unit_test(test_escape_replaces_control_characters),
        FIXTURE_TEST(test_quoted_word_round_trips_through_the_shell),
        cmocka_unit_test(test_string_list_is_null_terminated),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
