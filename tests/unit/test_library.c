/* Tests of the library's handle, registry and file operations, against the real daemon. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "support/fixture.h"

static void test_open_returns_a_cloexec_descriptor_only_inside_roots(void **state)
{
    (void)state;
    int fd = mrw_open(workspace, nullptr, "../lib/f", O_WRONLY | O_CREAT, 0600, nullptr);
    assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
    assert_int_equal(write(fd, "x", 1), 1);
    close(fd);
    assert_file_content("lib/f", "x");

    create_file("other/f", "kept");
    run_shell("ln -s ../other/f lib/out && ln -s f lib/in");
    assert_error(
        mrw_open(workspace, nullptr, FIXTURE_PATH("lib/out"), O_WRONLY | O_TRUNC, 0, &error),
        "denied", "outside");
    assert_error(mrw_open(workspace, nullptr, FIXTURE_PATH("other/f"), O_RDONLY, 0, &error),
                 "denied", "outside");
    assert_error(
        mrw_open(workspace, nullptr, FIXTURE_PATH("lib/in"), O_WRONLY | O_NOFOLLOW, 0, &error),
        "io", "");
    assert_file_content("other/f", "kept");
}

static void test_rename_and_link_check_source_and_destination(void **state)
{
    (void)state;
    run_shell("touch app/f other/secret");
    assert_error(mrw_link(workspace, nullptr, FIXTURE_PATH("other/secret"), "hard", &error),
                 "denied", "outside");
    assert_error(mrw_rename(workspace, nullptr, FIXTURE_PATH("other/secret"), "moved", &error),
                 "denied", "outside");
    assert_error(mrw_rename(workspace, nullptr, "f", FIXTURE_PATH("other/f"), &error), "denied",
                 "outside");
    assert_error(mrw_rename(workspace, nullptr, FIXTURE_PATH("lib"), "lib", &error), "denied",
                 "root-itself");
    assert_ok(mrw_link(workspace, nullptr, "f", FIXTURE_PATH("lib/hard"), nullptr));
    assert_ok(mrw_rename(workspace, nullptr, "f", FIXTURE_PATH("lib/f"), nullptr));
    run_shell("test lib/f -ef lib/hard && test -z \"$(ls -A app)\"");
}

static void test_trailing_slash_requires_a_directory(void **state)
{
    (void)state;
    run_shell("printf a >app/a && printf b >app/b && mkdir app/d");
    assert_error(mrw_rename(workspace, nullptr, "a", "b/", &error), "not-a-directory", "");
    assert_error(mrw_rename(workspace, nullptr, "a", "new/", &error), "not-a-directory", "");
    assert_error(mrw_link(workspace, nullptr, "a", "new/", &error), "not-a-directory", "");
    assert_error(mrw_unlink(workspace, nullptr, "b/", &error), "not-a-directory", "");
    assert_error(mrw_remove_tree(workspace, nullptr, "b/", &error), "not-a-directory", "");
    assert_file_content("app/b", "b");
    assert_ok(mrw_rename(workspace, nullptr, "d/", "new/", nullptr));
    assert_ok(mrw_unlink(workspace, nullptr, "new/", nullptr));
}

static void test_metadata_follows_a_link_and_removal_does_not(void **state)
{
    (void)state;
    create_file("other/f", "kept");
    create_file("lib/f", "");
    assert_ok(mrw_symlink(workspace, nullptr, "../other/f", "out", nullptr));
    assert_ok(mrw_symlink(workspace, nullptr, "../lib/f", "in", nullptr));
    assert_error(mrw_chmod(workspace, nullptr, "out", 0700, &error), "denied", "outside");
    assert_error(mrw_touch(workspace, nullptr, "out", &error), "denied", "outside");
    assert_int_equal(mrw_check(workspace, nullptr, "out", nullptr), -1);
    assert_error(mrw_chmod(workspace, nullptr, "/dev/null", 0666, &error), "denied", "outside");
    assert_ok(mrw_chmod(workspace, nullptr, "in", 0700, nullptr));
    run_shell("test -x lib/f && ! test -x other/f");
    assert_ok(mrw_unlink(workspace, nullptr, "out", nullptr));
    assert_path_absent("app/out");
    assert_file_content("other/f", "kept");
}

static void test_chmod_and_touch_need_no_access_to_the_content(void **state)
{
    (void)state;
    run_shell("mkfifo -m 0 app/fifo && touch -t 200001010000 app/fifo app/old");
    assert_ok(mrw_touch(workspace, nullptr, "fifo", nullptr));
    assert_ok(mrw_chmod(workspace, nullptr, "fifo", 0640, nullptr));
    run_shell("test $(find app -perm 640 -newer app/old) = app/fifo");
    assert_error(mrw_touch(workspace, nullptr, "absent", &error), "missing", "");
    assert_path_absent("app/absent");
}

static void test_remove_tree_follows_no_symlink_and_is_denied_atomically(void **state)
{
    (void)state;
    assert_ok(mrw_mkdir(workspace, nullptr, "a/b/keep", 0777, MRW_PARENTS, nullptr));
    assert_ok(mrw_mkdir(workspace, nullptr, "a/b", 0777, MRW_PARENTS, nullptr));
    assert_error(mrw_mkdir(workspace, nullptr, "a/b", 0777, 0, &error), "exists", "");
    run_shell("ln -s ../../other app/a/out && touch app/a/f other/f");

    assert_ok(mrw_protect(workspace, FIXTURE_PATH("app/a/b/keep"), true, nullptr));
    assert_error(mrw_remove_tree(workspace, nullptr, "a", &error), "denied", "pinned");
    assert_error(mrw_rename(workspace, nullptr, "a/b", "b", &error), "denied", "pinned");
    assert_error(mrw_remove_tree(workspace, nullptr, "a/b/keep", &error), "denied", "protected");
    assert_file_content("app/a/f", "");

    assert_ok(mrw_protect(workspace, FIXTURE_PATH("app/a/b/keep"), false, nullptr));
    assert_error(mrw_remove_tree(workspace, nullptr, "a/b/..", &error), "usage", "");
    assert_error(mrw_remove_tree(workspace, nullptr, FIXTURE_PATH("lib"), &error), "denied",
                 "root-itself");
    assert_ok(mrw_remove_tree(workspace, nullptr, "a", nullptr));
    assert_path_absent("app/a");
    assert_file_content("other/f", "");
}

static void test_mode_and_tool_are_given_per_call(void **state)
{
    const char *path = FIXTURE_PATH("lib/f");

    (void)state;
    assert_ok(mrw_cap(workspace, "bash", true, nullptr));
    assert_error(mrw_check(workspace, nullptr, path, &error), "denied", "tool-cap");
    assert_error(mrw_check(workspace, &(mrw_caller){.tool = "bash"}, path, &error), "denied",
                 "tool-cap");
    assert_error(mrw_check(workspace, &(mrw_caller){MRW_MODE_READ_ONLY, "edit"}, path, &error),
                 "denied", "read-only-mode");
    assert_error(mrw_check(workspace, &(mrw_caller){.mode = 7}, path, &error), "usage", "");
    /* Uses more tool names than the policy cache has entries. */
    for (int i = 0; i < 100; i++) {
        char tool[16];
        snprintf(tool, sizeof(tool), "tool%d", i);
        assert_ok(mrw_check(workspace, &(mrw_caller){.tool = tool}, path, nullptr));
    }
}

static void test_denial_hint_contains_the_add_command(void **state)
{
    (void)state;
    run_shell("mkdir -p other/.git other/src");
    assert_int_equal(mrw_check(workspace, nullptr, FIXTURE_PATH("other/src/new/\033f"), &error),
                     -1);
    assert_non_null(strstr(mrw_error_message(error), "other/src/new/\\x1bf"));
    assert_string_equal(strstr(mrw_error_hint(error), "mrw add ") + strlen("mrw add "),
                        FIXTURE_PATH("other"));
    mrw_error_free(error);
}

static void test_listing_is_a_snapshot_of_record_updates(void **state)
{
    (void)state;
    assert_error(mrw_add(workspace, "other", nullptr, MRW_ACCESS_INHERIT, 0, &error),
                 "not-absolute", "");
    assert_ok(mrw_add(workspace, FIXTURE_PATH("other"), "spec", MRW_ACCESS_READ_ONLY, 0, nullptr));
    assert_ok(mrw_move(workspace, "spec", 1, nullptr));
    assert_ok(mrw_set_alias(workspace, "2", "code", nullptr));
    assert_ok(mrw_set_access(workspace, "code", MRW_ACCESS_READ_WRITE, nullptr));
    run_shell("rmdir lib");

    mrw_listing *listing = mrw_list(workspace, nullptr);
    assert_ok(mrw_remove(workspace, "spec", nullptr));
    assert_ok(mrw_remove(workspace, FIXTURE_PATH("lib"), nullptr));
    assert_int_equal(mrw_has_records(workspace, nullptr), 0);

    const mrw_record *first = mrw_listing_record(listing, MRW_KIND_ROOT, 0);
    const mrw_record *second = mrw_listing_record(listing, MRW_KIND_ROOT, 1);
    assert_string_equal(first->recorded_path, FIXTURE_PATH("other"));
    assert_true(first->access == MRW_ACCESS_READ_ONLY && first->state == MRW_STATE_AVAILABLE);
    assert_string_equal(second->alias, "code");
    assert_true(second->access == MRW_ACCESS_READ_WRITE && second->state == MRW_STATE_MISSING);
    assert_null(mrw_listing_record(listing, MRW_KIND_ROOT, 2));
    assert_null(mrw_listing_cap(listing, 0));
    mrw_listing_free(listing);
}

static void test_request_cannot_override_the_primary(void **state)
{
    char params[PATH_MAX + 32];

    (void)state;
    snprintf(params, sizeof(params), "{\"primary\":\"%s\"}", FIXTURE_PATH("other"));
    AUTO_FREE char *result = mrw_request(workspace, "scope", params, nullptr);
    assert_non_null(strstr(result, FIXTURE_PATH("lib")));
    assert_null(strstr(result, FIXTURE_PATH("other")));
}

/* Converts a returned `pointer` to 0 or -1 for assert_error(). */
#define POINTER_TO_STATUS(pointer) ((pointer) ? 0 : -1)

static void test_unknown_sandbox_options_spawn_no_process(void **state)
{
    char *argv[] = {"touch", "started", nullptr};
    const mrw_sandbox_options unknown[] = {
        {.flags = 4}, {.flags = MRW_NO_NETWORK | 1u << 31}, {.provider = "Native"}};
    const mrw_caller unconfined = {.mode = MRW_MODE_DANGER_FULL_ACCESS};
    int status;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(unknown); i++) {
        const mrw_spawn_options options = {.sandbox = unknown[i]};
        assert_error(mrw_spawn(workspace, nullptr, &options, argv, &error), "usage", "");
        assert_error(mrw_spawn(workspace, &unconfined, &options, argv, &error), "usage", "");
        assert_error(POINTER_TO_STATUS(mrw_confine(workspace, nullptr, &unknown[i], argv, &error)),
                     "usage", "");
    }
    assert_error(mrw_spawn(workspace, &(mrw_caller){.mode = 3}, nullptr, argv, &error), "usage",
                 "");
    assert_int_equal(waitpid(-1, nullptr, WNOHANG), -1);
    assert_path_absent("started");

    assert_true(waitpid(mrw_spawn(workspace, &unconfined, nullptr, argv, nullptr), &status, 0) > 0);
    assert_file_content("started", "");
}

static void test_unknown_flags_and_enum_values_change_nothing(void **state)
{
    (void)state;
    create_file("app/f", "old");
    for (unsigned flag = MRW_ACCEPT_REDIRECT << 1; flag; flag <<= 1)
        assert_error(
            mrw_add(workspace, FIXTURE_PATH("other"), nullptr, MRW_ACCESS_INHERIT, flag, &error),
            "usage", "");
    assert_error(mrw_open(workspace, nullptr, "f", O_WRONLY | O_TRUNC | 1 << 28, 0, &error),
                 "usage", "");
    assert_error(mrw_add(workspace, FIXTURE_PATH("other"), nullptr, 3, 0, &error), "usage", "");
    assert_error(mrw_set_access(workspace, "1", 3, &error), "usage", "");
    assert_error(POINTER_TO_STATUS(mrw_topology(workspace, &(mrw_caller){.mode = 3}, &error)),
                 "usage", "");
    assert_error(
        POINTER_TO_STATUS(mrw_request(workspace, "context", "{\"Mode\":\"read-only\"}", &error)),
        "usage", "");
    assert_file_content("app/f", "old");
    assert_int_equal(mrw_check(workspace, nullptr, FIXTURE_PATH("other/f"), nullptr), -1);
}

static int wait_for_changes(int fd)
{
    assert_int_equal(poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 10000), 1);
    return mrw_changes_read(workspace, nullptr);
}

static void test_handle_reconnects_after_restart_and_receives_changes(void **state)
{
    int fd = mrw_changes_fd(workspace, nullptr);

    (void)state;
    assert_int_equal(mrw_changes_read(workspace, nullptr), 0);
    run_shell("\"$MRW_EXECUTABLE\" -w app alias 1 code >/dev/null");
    assert_int_equal(wait_for_changes(fd), MRW_CHANGED_DISPLAY);

    assert_ok(mrw_check(workspace, nullptr, FIXTURE_PATH("lib/f"), nullptr));
    run_shell("\"$MRW_EXECUTABLE\" daemon stop >/dev/null && \"$MRW_EXECUTABLE\" -w app remove 1 "
              ">/dev/null 2>&1");
    assert_error(mrw_check(workspace, nullptr, FIXTURE_PATH("lib/f"), &error), "denied", "outside");
    assert_true(wait_for_changes(fd) & MRW_CHANGED_GRANTS);

    assert_ok(mrw_add(workspace, FIXTURE_PATH("lib"), nullptr, MRW_ACCESS_INHERIT, 0, nullptr));
    assert_true(wait_for_changes(fd) & MRW_CHANGED_GRANTS);
    assert_ok(mrw_check(workspace, nullptr, FIXTURE_PATH("lib/f"), nullptr));
}

static void test_primary_replaced_by_symlink_denies_old_and_new_target(void **state)
{
    (void)state;
    assert_ok(mrw_check(workspace, nullptr, "f", nullptr));
    run_shell("mv app old && ln -s other app");
    assert_error(mrw_check(workspace, nullptr, "f", &error), "denied", "outside");
    run_shell("\"$MRW_EXECUTABLE\" daemon stop >/dev/null");
    assert_int_equal(mrw_check(workspace, nullptr, FIXTURE_PATH("other/f"), nullptr), -1);
    assert_int_equal(mrw_check(workspace, nullptr, FIXTURE_PATH("old/f"), nullptr), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_open_returns_a_cloexec_descriptor_only_inside_roots),
        FIXTURE_TEST(test_rename_and_link_check_source_and_destination),
        FIXTURE_TEST(test_trailing_slash_requires_a_directory),
        FIXTURE_TEST(test_metadata_follows_a_link_and_removal_does_not),
        FIXTURE_TEST(test_chmod_and_touch_need_no_access_to_the_content),
        FIXTURE_TEST(test_remove_tree_follows_no_symlink_and_is_denied_atomically),
        FIXTURE_TEST(test_mode_and_tool_are_given_per_call),
        FIXTURE_TEST(test_denial_hint_contains_the_add_command),
        FIXTURE_TEST(test_listing_is_a_snapshot_of_record_updates),
        FIXTURE_TEST(test_request_cannot_override_the_primary),
        FIXTURE_TEST(test_unknown_sandbox_options_spawn_no_process),
        FIXTURE_TEST(test_unknown_flags_and_enum_values_change_nothing),
        FIXTURE_TEST(test_handle_reconnects_after_restart_and_receives_changes),
        FIXTURE_TEST(test_primary_replaced_by_symlink_denies_old_and_new_target),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
