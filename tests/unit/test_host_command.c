/* Tests of parsing a host's sandbox argv, and of rejecting unrecognized forms. */
#include "sandbox/widen/argv_parser.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#undef fail /* cmocka defines fail() */
#include <cmocka.h>

#define ARGV(...) ((char *const[]){__VA_ARGS__, nullptr})
#define BWRAP "bwrap", "--ro-bind", "/", "/"
#define LANDLOCK "/opt/landlock-run", "--ro", "/", "--rw", "/dev/null"
#define WINDOWS "node", "acl.js", "--workspace", "C:\\w", "--temp", "C:\\t"
#define PROFILE                                      \
    "(version 1) (allow default) (deny file-write*)" \
    " (allow file-write* (literal \"/dev/null\"))"

static void assert_parses_as(char *const argv[], enum dialect dialect, mrw_mode mode,
                             const char *workspace)
{
    AUTO_HOST_COMMAND struct host_command host = {};
    struct error err;

    if (host_command_parse(argv, &host, &err) < 0)
        fail_msg("%s", err.message);
    assert_int_equal(host.dialect, dialect);
    assert_int_equal(host.mode, mode);
    assert_string_equal(host.workspace ?: "", workspace);
    assert_string_equal(argv[host.separator + 1], "cmd");
}

static void assert_parse_error(char *const argv[], const char *expected_message)
{
    AUTO_HOST_COMMAND struct host_command host = {};
    struct error err;

    assert_int_equal(host_command_parse(argv, &host, &err), -1);
    assert_int_equal(err.code, MRW_E_DIALECT_UNRECOGNIZED);
    if (!strstr(err.message, expected_message))
        fail_msg("expected '%s' in the error message: %s", expected_message, err.message);
}

static void test_granting_a_workspace_makes_the_mode_workspace_write(void **state)
{
    (void)state;
    assert_parses_as(ARGV(BWRAP, "--", "cmd"), DIALECT_BWRAP, MRW_MODE_READ_ONLY, "");
    assert_parses_as(ARGV(BWRAP, "--unshare-pid", "--bind", "/w", "/w", "--", "cmd", "--", "x"),
                     DIALECT_BWRAP, MRW_MODE_WORKSPACE_WRITE, "/w");
    assert_parses_as(ARGV(LANDLOCK, "--", "cmd"), DIALECT_LANDLOCK, MRW_MODE_READ_ONLY, "");
    assert_parses_as(ARGV(LANDLOCK, "--rw", "/tmp", "--rw", "/tmp", "--", "cmd"), DIALECT_LANDLOCK,
                     MRW_MODE_WORKSPACE_WRITE, "/tmp");
    assert_parses_as(ARGV("sandbox-exec", "-p", (PROFILE), "--", "cmd"), DIALECT_SEATBELT,
                     MRW_MODE_READ_ONLY, "");
    assert_parses_as(ARGV(WINDOWS, "--mode", "read-only", "--", "cmd"), DIALECT_WINDOWS_ACL,
                     MRW_MODE_READ_ONLY, "C:\\w");
}

static void test_wrapper_flags_are_accepted_only_before_bwrap(void **state)
{
    (void)state;
    assert_parses_as(ARGV("nice", "-n", "5", BWRAP, "--", "cmd"), DIALECT_BWRAP, MRW_MODE_READ_ONLY,
                     "");
    assert_parse_error(ARGV("runner", "--share-net", "--ro-bind", "/", "/", "--", "cmd"),
                       "--share-net is an unknown flag");
    assert_parse_error(ARGV("bwrap", "--argv0", BWRAP, "--", "cmd"), "--argv0 is an unknown flag");
}

static void test_unknown_repeated_and_valueless_flags_are_rejected(void **state)
{
    (void)state;
    assert_parse_error(ARGV(BWRAP, "--dev-bind", "/", "/", "--", "cmd"),
                       "--dev-bind is an unknown");
    assert_parse_error(ARGV(BWRAP, "--rw", "/w", "--", "cmd"), "--rw is an unknown");
    assert_parse_error(ARGV(BWRAP, "--ro-bind", "/", "/", "--", "cmd"), "--ro-bind is repeated");
    assert_parse_error(ARGV(LANDLOCK, "--rw", "/dev/null", "--", "cmd"), "--rw is repeated");
    assert_parse_error(ARGV(LANDLOCK, "--rw", "/a", "--rw", "/b", "--", "cmd"), "--rw is repeated");
    assert_parse_error(ARGV(WINDOWS, "--temp", "C:\\u", "--", "cmd"), "--temp is repeated");
    assert_parse_error(ARGV(BWRAP, "--bind", "/w", "--", "cmd"), "--bind requires a value");
    assert_parse_error(ARGV(LANDLOCK, "--rw"), "--rw requires a value");
    assert_parse_error(ARGV(WINDOWS, "--mode", "--write-sid", "S", "--", "cmd"),
                       "--mode requires a value");
}

static void test_incomplete_argv_is_rejected(void **state)
{
    (void)state;
    assert_parse_error((char *const[]){nullptr}, "does not start with a runner");
    assert_parse_error(ARGV("make", "test"), "none of the flags");
    assert_parse_error(ARGV("env", "--", BWRAP, "--", "cmd"), "none of the flags");
    assert_parse_error(ARGV(BWRAP), "not followed by --");
    assert_parse_error(ARGV(BWRAP, "make"), "expected a flag or --, got 'make'");
    assert_parse_error(ARGV(BWRAP, "--"), "not followed by --");
    assert_parse_error(ARGV("bwrap", "--dev", "/dev", "--", "cmd"), "--ro-bind is missing");
    assert_parse_error(ARGV(WINDOWS, "--", "cmd"), "--mode is missing");
    assert_parse_error(ARGV(WINDOWS, "--mode", "read-only", "--write-sid", "S", "--", "cmd"),
                       "must be used together");
}

static void test_known_flags_with_unsupported_values_are_rejected(void **state)
{
    (void)state;
    assert_parse_error(ARGV(BWRAP, "--tmpfs", "/home", "--", "cmd"), "supported only for /tmp");
    assert_parse_error(ARGV(BWRAP, "--bind", "/a", "/b", "--", "cmd"),
                       "source /a differs from its target /b");
    assert_parse_error(ARGV(BWRAP, "--bind", "/w", "/w", "--tmpfs", "/tmp", "--", "cmd"), "hide");
    assert_parse_error(ARGV(LANDLOCK, "--rw", "w", "--", "cmd"), "not absolute");
    assert_parse_error(ARGV(WINDOWS, "--mode", "danger-full-access", "--", "cmd"), "unknown mode");
}

static void test_profile_paths_are_unescaped(void **state)
{
    char profile[] = PROFILE " (allow file-write* (subpath \"/a \\\"b\\\\)\") (subpath \"/t\"))";
    char *const *argv = ARGV("s", "-p", profile, "--", "cmd");
    AUTO_HOST_COMMAND struct host_command host = {};
    struct error err;

    (void)state;
    assert_int_equal(host_command_parse(argv, &host, &err), 0);
    assert_string_equal(host.workspace, "/a \"b\\)");
    assert_int_equal(host.temp_count, 1);
    assert_string_equal(host.temps[0].path, "/t");
    assert_int_equal(host.temps[0].length, strlen(" (subpath \"/t\")"));
    assert_string_equal(profile + host.temps[0].start, " (subpath \"/t\"))");
}

static void test_truncated_or_extended_profile_is_rejected(void **state)
{
    char profile[] = PROFILE " (allow file-write* (subpath \"/w\\\\\") (subpath \"/t\")) (allow)";
    const size_t valid_length = strlen(profile) - strlen(" (allow)");

    (void)state;
    for (size_t length = strlen(profile); length > 0; profile[--length] = '\0')
        if (length != valid_length && length != strlen(PROFILE))
            assert_parse_error(ARGV("s", "-p", profile, "--", "cmd"), "the profile");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_granting_a_workspace_makes_the_mode_workspace_write),
        cmocka_unit_test(test_wrapper_flags_are_accepted_only_before_bwrap),
        cmocka_unit_test(test_unknown_repeated_and_valueless_flags_are_rejected),
        cmocka_unit_test(test_incomplete_argv_is_rejected),
        cmocka_unit_test(test_known_flags_with_unsupported_values_are_rejected),
        cmocka_unit_test(test_profile_paths_are_unescaped),
        cmocka_unit_test(test_truncated_or_extended_profile_is_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
