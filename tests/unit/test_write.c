/* mrw_write() and mrw_edit(), against the real daemon. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "support/fixture.h"

static int write_text(const char *path, const char *text, const mrw_write_options *options)
{
    return mrw_write(workspace, nullptr, FIXTURE_PATH(path), text, strlen(text), options, &error);
}

static int edit_file(const char *old_text, const char *new_text, unsigned flags)
{
    return mrw_edit(workspace, nullptr, "f", old_text, new_text,
                    &(mrw_write_options){.flags = flags}, &error);
}

static struct stat get_file_status(const char *path)
{
    struct stat status;

    assert_ok(lstat(path, &status));
    return status;
}

static void test_write_preserves_the_mode_and_applies_the_umask(void **state)
{
    (void)state;
    run_shell("touch lib/script && chmod 751 lib/script");
    umask(027);
    assert_ok(write_text("lib/script", "a", nullptr));
    assert_ok(write_text("lib/new", "b", nullptr));
    assert_int_equal(get_file_status("lib/script").st_mode & 07777, 0751);
    assert_int_equal(get_file_status("lib/new").st_mode & 07777, 0640);
    assert_file_content("lib/script", "a");
    run_shell("test $(ls -A lib | wc -l) = 2");
}

static void test_write_follows_a_symlink_only_to_an_allowed_path(void **state)
{
    (void)state;
    run_shell("ln -s ../lib/f app/in && ln -s ../other/f app/out && ln -s ../lib other/back");
    assert_ok(write_text("app/in", "through", nullptr));
    assert_true(S_ISLNK(get_file_status("app/in").st_mode));
    assert_file_content("lib/f", "through");
    assert_ok(write_text("other/back/f", "back", nullptr));
    assert_file_content("lib/f", "back");
    assert_error(write_text("app/out", "x", nullptr), "denied", "outside");
    assert_path_absent("other/f");
}

static void test_write_accepts_a_maximum_length_name(void **state)
{
    char path[300] = "lib/";

    (void)state;
    memset(path + 4, 'n', 255);
    assert_ok(write_text(path, "first", nullptr));
    assert_ok(write_text(path, "second", nullptr));
    assert_file_content(path, "second");
}

static void test_write_creates_parents_but_never_a_root(void **state)
{
    const mrw_write_options parents = {.flags = MRW_PARENTS};
    const mrw_caller full_access = {.mode = MRW_MODE_DANGER_FULL_ACCESS};

    (void)state;
    assert_error(write_text("lib/a/b/f", "x", nullptr), "missing", "");
    assert_ok(write_text("lib/a/b/f", "x", &parents));
    assert_error(write_text("other/a/f", "x", &parents), "denied", "outside");
    assert_path_absent("other/a");

    run_shell("rm -r lib");
    assert_error(write_text("lib/a/f", "x", &parents), "denied", "missing-root");
    assert_error(write_text("lib", "x", &parents), "denied", "missing-root");
    assert_error(mrw_write(workspace, &full_access, FIXTURE_PATH("lib/f"), "", 0, &parents, &error),
                 "missing", "");
    assert_path_absent("lib");
}

static void test_write_replaces_only_regular_files(void **state)
{
    (void)state;
    run_shell("mkdir lib/directory && mkfifo lib/fifo");
    assert_error(write_text("lib/directory", "x", nullptr), "not-a-file", "");
    assert_error(write_text("lib/fifo", "x", nullptr), "not-a-file", "");
    assert_error(write_text("lib/new/", "x", nullptr), "not-a-file", "");
    assert_ok(mrw_write(workspace, nullptr, "/dev/null", "x", 1, nullptr, nullptr));
    assert_true(S_ISCHR(get_file_status("/dev/null").st_mode));
}

static void test_failed_preconditions_modify_nothing(void **state)
{
    mrw_file_version first, actual;

    (void)state;
    assert_ok(write_text("app/f", "one", &(mrw_write_options){MRW_CREATE_ONLY, nullptr, &first}));
    assert_ok(mrw_stat_version(workspace, "f", &actual, nullptr));
    assert_string_equal(actual.text, first.text);
    assert_error(write_text("app/f", "x", &(mrw_write_options){.flags = MRW_CREATE_ONLY}), "exists",
                 "");

    const mrw_write_options precondition = {.if_version = first.text};
    assert_ok(write_text("app/f", "two", &precondition));
    assert_error(write_text("app/f", "x", &precondition), "stale", "");
    assert_error(mrw_edit(workspace, nullptr, "f", "two", "x", &precondition, &error), "stale", "");
    assert_error(write_text("app/absent", "x", &precondition), "stale", "");
    assert_file_content("app/f", "two");
    run_shell("test $(ls -A app) = f");
}

static void test_result_counts_detached_hard_links(void **state)
{
    mrw_write_result result;

    (void)state;
    run_shell("printf old >app/f && ln app/f other/f && ln app/f lib/f");
    assert_int_equal(
        mrw_edit_with_result(workspace, nullptr, "f", "old", "new", nullptr, &result, &error), 1);
    assert_int_equal(result.detached_link_count, 2);
    assert_file_content("other/f", "old");
    assert_ok(mrw_write_with_result(workspace, nullptr, FIXTURE_PATH("lib/f"), "x", 1, nullptr,
                                    &result, &error));
    assert_int_equal(result.detached_link_count, 1);
    assert_ok(mrw_write_with_result(workspace, nullptr, "f", "x", 1, nullptr, &result, &error));
    assert_int_equal(result.detached_link_count, 0);
}

static void test_unknown_flags_are_rejected(void **state)
{
    const unsigned unknown_flag = 1u << 30;

    (void)state;
    create_file("app/f", "old");
    assert_error(write_text("app/f", "x", &(mrw_write_options){.flags = unknown_flag}), "usage",
                 "");
    assert_error(edit_file("old", "x", unknown_flag), "usage", "");
    assert_error(mrw_mkdir(workspace, nullptr, "d", 0777, unknown_flag, &error), "usage", "");
    assert_file_content("app/f", "old");
    assert_path_absent("app/d");
}

constexpr int PROCESS_COUNT = 4;
constexpr int ROUND_COUNT = 25;

/* Calls `operation` concurrently in PROCESS_COUNT processes. Returns the number of successes. */
static int run_concurrently(int (*operation)(int process_index, const void *argument),
                            const void *argument)
{
    int barrier_pipe[2], success_count = 0, status;
    char byte;

    assert_ok(pipe(barrier_pipe));
    for (int process_index = 0; process_index < PROCESS_COUNT; process_index++) {
        if (fork() == 0) {
            close(barrier_pipe[1]);
            _exit(read(barrier_pipe[0], &byte, 1) != 0 || operation(process_index, argument) < 0);
        }
    }
    close(barrier_pipe[0]);
    close(barrier_pipe[1]);
    for (int process_index = 0; process_index < PROCESS_COUNT; process_index++)
        success_count += wait(&status) > 0 && status == 0;
    return success_count;
}

static int write_conditionally(int process_index, const void *options)
{
    (void)process_index;
    return write_text("app/f", "same size", options);
}

static void test_exactly_one_concurrent_conditional_write_succeeds(void **state)
{
    mrw_file_version version;

    (void)state;
    for (int round = 0; round < ROUND_COUNT; round++) {
        unlink("app/f");
        assert_int_equal(
            run_concurrently(write_conditionally, &(mrw_write_options){.flags = MRW_CREATE_ONLY}),
            1);
        assert_ok(mrw_stat_version(workspace, "f", &version, nullptr));
        assert_int_equal(
            run_concurrently(write_conditionally, &(mrw_write_options){.if_version = version.text}),
            1);
    }
}

static int edit_own_letter(int process_index, const void *unused)
{
    (void)unused;
    return edit_file((char[]){(char)('a' + process_index), '\0'},
                     (char[]){(char)('A' + process_index), '\0'}, 0);
}

static void test_concurrent_edits_are_all_applied(void **state)
{
    (void)state;
    for (int round = 0; round < ROUND_COUNT; round++) {
        create_file("app/f", "abcd");
        assert_int_equal(run_concurrently(edit_own_letter, nullptr), PROCESS_COUNT);
        assert_file_content("app/f", "ABCD");
    }
}

static void test_edit_needs_one_match_unless_it_replaces_all(void **state)
{
    (void)state;
    create_file("app/f", "x = 1; x = 2;");
    assert_error(edit_file("y", "z", 0), "no-match", "");
    assert_error(edit_file("x", "z", 0), "ambiguous", "");
    assert_error(edit_file("", "z", 0), "usage", "");
    assert_int_equal(edit_file("1; ", "", 0), 1);
    assert_int_equal(edit_file("x", "xx", MRW_REPLACE_ALL), 2);
    assert_file_content("app/f", "xx = xx = 2;");
}

static void test_edit_preserves_line_endings_and_the_bom(void **state)
{
    static const char *const cases[][4] = {
        {"\xEF\xBB\xBFg\r\nh\r\n", "g\nh", "1\n2\n3",
         "\xEF\xBB\xBF"
         "1\r\n2\r\n3\r\n"},
        {"\xEF\xBB\xBFg\n", "\xEF\xBB\xBFg", "x", "\xEF\xBB\xBFx\n"},
        {"a\nb\n", "a\r\nb", "1\r\n2", "1\n2\n"},
        {"a\r\nb\nc\r\nd\re", "c", "1\n2", "a\r\nb\n1\r\n2\r\nd\re"},
        {"a\r\nb\r\n", "\nb", "", "a\r\n"},
        {"Latin-1 \xE9 x", "x", "y", "Latin-1 \xE9 y"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        create_file("app/f", cases[i][0]);
        assert_int_equal(edit_file(cases[i][1], cases[i][2], 0), 1);
        assert_file_content("app/f", cases[i][3]);
    }
    run_shell("printf '\\377\\376a\\000' >app/f");
    assert_error(edit_file("a", "b", 0), "not-text", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_write_preserves_the_mode_and_applies_the_umask),
        FIXTURE_TEST(test_write_follows_a_symlink_only_to_an_allowed_path),
        FIXTURE_TEST(test_write_accepts_a_maximum_length_name),
        FIXTURE_TEST(test_write_creates_parents_but_never_a_root),
        FIXTURE_TEST(test_write_replaces_only_regular_files),
        FIXTURE_TEST(test_failed_preconditions_modify_nothing),
        FIXTURE_TEST(test_result_counts_detached_hard_links),
        FIXTURE_TEST(test_unknown_flags_are_rejected),
        FIXTURE_TEST(test_exactly_one_concurrent_conditional_write_succeeds),
        FIXTURE_TEST(test_concurrent_edits_are_all_applied),
        FIXTURE_TEST(test_edit_needs_one_match_unless_it_replaces_all),
        FIXTURE_TEST(test_edit_preserves_line_endings_and_the_bom),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
