/* Tests writes under the restricted token. These tests require Windows and fail under Wine. */
#include "harness.h"

#include <sddl.h>

#define PRIMARY_ONLY IN_MODE(L"workspace-write")
#define WITH_LIB PRIMARY_ONLY, L"--root", get_test_path(L"lib")
#define ASSERT_ALLOWED(...) CHECK(exits_with_error(ERROR_SUCCESS, ARGS(RUNNER, __VA_ARGS__)))
#define ASSERT_DENIED(...) CHECK(exits_with_error(ERROR_ACCESS_DENIED, ARGS(RUNNER, __VA_ARGS__)))
#define PROBE_ARGS(operation, path) L"--", PROBE, operation, get_test_path(path)

static bool exits_with_error(DWORD error, wchar_t *const argv[])
{
    const struct child *child = run_program(argv);
    return strcmp(child->output_text, "started") == 0 && child->exit_code == error;
}

static void set_dacl(const wchar_t *relative, const wchar_t *sddl)
{
    AUTO_LOCAL PSECURITY_DESCRIPTOR descriptor = nullptr;
    CHECK(ConvertStringSecurityDescriptorToSecurityDescriptorW(sddl, SDDL_REVISION_1, &descriptor,
                                                               nullptr));
    CHECK(SetFileSecurityW(get_test_path(relative), DACL_SECURITY_INFORMATION, descriptor));
}

TEST(test_new_and_existing_files_are_writable_in_both_roots)
{
    CHECK(CreateDirectoryW(get_test_path(L"lib\\deep"), nullptr));
    create_file(get_test_path(L"lib\\deep\\old"), "");
    ASSERT_ALLOWED(WITH_LIB, PROBE_ARGS(L"write", L"app\\new"));
    ASSERT_ALLOWED(WITH_LIB, PROBE_ARGS(L"write", L"lib\\deep\\old"));
    ASSERT_ALLOWED(WITH_LIB, PROBE_ARGS(L"mkdir", L"lib\\made"));
    ASSERT_ALLOWED(WITH_LIB, PROBE_ARGS(L"rename", L"app\\new"),
                   get_test_path(L"lib\\made\\moved"));
    ASSERT_ALLOWED(WITH_LIB, PROBE_ARGS(L"delete", L"lib\\deep\\old"));
    CHECK(path_exists(get_test_path(L"lib\\made\\moved")) &&
          !path_exists(get_test_path(L"lib\\deep\\old")));
}

TEST(test_another_directory_is_readable_and_not_writable)
{
    create_file(get_test_path(L"other\\old"), "kept");
    ASSERT_DENIED(WITH_LIB, PROBE_ARGS(L"write", L"other\\new"));
    ASSERT_DENIED(WITH_LIB, PROBE_ARGS(L"write", L"other\\old"));
    ASSERT_DENIED(WITH_LIB, PROBE_ARGS(L"mkdir", L"other\\made"));
    ASSERT_DENIED(WITH_LIB, PROBE_ARGS(L"write", L"temp\\beside-the-private-one"));
    CHECK(
        strstr(run_program(ARGS(RUNNER, WITH_LIB, PROBE_ARGS(L"read", L"other\\old")))->output_text,
               "kept|"));
    ASSERT_ALLOWED(WITH_LIB, L"--root", get_test_path(L"other"),
                   PROBE_ARGS(L"write", L"other\\new"));
}

TEST(test_a_removed_root_is_not_writable_through_the_aces_it_still_has)
{
    ASSERT_ALLOWED(WITH_LIB, PROBE_ARGS(L"write", L"lib\\file"));
    ASSERT_DENIED(PRIMARY_ONLY, PROBE_ARGS(L"write", L"lib\\file"));
    ASSERT_DENIED(PRIMARY_ONLY, L"--root", get_test_path(L"other"),
                  PROBE_ARGS(L"write", L"lib\\file"));
    ASSERT_ALLOWED(PRIMARY_ONLY, PROBE_ARGS(L"write", L"app\\file"));
}

TEST(test_read_only_mode_denies_a_primary_that_was_granted_before)
{
    ASSERT_ALLOWED(PRIMARY_ONLY, PROBE_ARGS(L"write", L"app\\file"));
    ASSERT_DENIED(IN_MODE(L"read-only"), PROBE_ARGS(L"write", L"app\\file"));
}

TEST(test_revoked_root_can_be_granted_again)
{
    ASSERT_ALLOWED(WITH_LIB, PROBE_ARGS(L"write", L"lib\\file"));
    CHECK(run_program(ARGS(RUNNER, L"--revoke", get_test_path(L"lib")))->exit_code == 0);
    CHECK(
        !strstr(run_program(ARGS(L"icacls", get_test_path(L"lib\\file")))->output_text, "S-1-4-"));
    ASSERT_ALLOWED(WITH_LIB, PROBE_ARGS(L"write", L"lib\\file"));
    CHECK(strstr(run_program(ARGS(L"icacls", get_test_path(L"lib\\file")))->output_text, "S-1-4-"));
}

TEST(test_grant_does_not_propagate_through_junction)
{
    CHECK(create_junction(get_test_path(L"app\\link"), get_test_path(L"other")));
    create_file(get_test_path(L"other\\old"), "");
    ASSERT_DENIED(PRIMARY_ONLY, PROBE_ARGS(L"write", L"app\\link\\new"));
    ASSERT_DENIED(PRIMARY_ONLY, PROBE_ARGS(L"write", L"other\\old"));
    CHECK(exits_with_error(ERROR_SUCCESS, ARGS(PROBE, L"write", get_test_path(L"app\\link\\new"))));
}

TEST(test_the_command_cannot_change_permissions)
{
    ASSERT_DENIED(PRIMARY_ONLY, PROBE_ARGS(L"open-up", L"other"));
    ASSERT_DENIED(PRIMARY_ONLY, PROBE_ARGS(L"open-up", L"app"));
    CHECK(exits_with_error(ERROR_SUCCESS, ARGS(PROBE, L"open-up", get_test_path(L"other"))));
}

TEST(test_a_file_outside_cannot_be_deleted_without_full_control_of_its_directory)
{
    set_dacl(L"other", L"D:P(A;OICI;0x1301bf;;;AU)"); /* Modify, for authenticated users */
    create_file(get_test_path(L"other\\file"), "");
    ASSERT_DENIED(PRIMARY_ONLY, PROBE_ARGS(L"delete", L"other\\file"));
    CHECK(exits_with_error(ERROR_SUCCESS, ARGS(PROBE, L"delete", get_test_path(L"other\\file"))));
}

TEST(test_temp_directory_is_private_and_removed)
{
    static struct child first;
    child_start(&first, 0, ARGS(RUNNER, PRIMARY_ONLY, L"--", PROBE, L"temp"));
    wait_for_output(&first, "file]");
    const char *printed_path = strchr(first.output_text, '[') + 1;
    wchar_t file[MAX_PATH] = L"";
    CHECK(MultiByteToWideChar(CP_UTF8, 0, printed_path, (int)strlen(printed_path) - 1, file,
                              MAX_PATH - 1));
    CHECK(wcsstr(file, get_test_path(L"temp\\mrw-")) == file && path_exists(file));
    ASSERT_DENIED(PRIMARY_ONLY, L"--", PROBE, L"write", file);
    child_wait(&first);
    CHECK(first.exit_code == 0 && RemoveDirectoryW(get_test_path(L"temp")));
}

TEST(test_pipes_the_null_device_and_cmd_work_in_both_modes)
{
    for (wchar_t **mode = ARGS(L"workspace-write", L"read-only"); *mode; mode++) {
        ASSERT_ALLOWED(IN_MODE(*mode), L"--", PROBE, L"pipe");
        ASSERT_ALLOWED(IN_MODE(*mode), L"--", PROBE, L"write", L"NUL");
        CHECK(run_program(ARGS(RUNNER, IN_MODE(*mode), L"--", L"cmd", L"/c", L"exit 300"))
                  ->exit_code == 300);
    }
}

TEST(test_nested_runner_cannot_add_root)
{
    wchar_t *file = get_test_path(L"lib\\file");
    ASSERT_ALLOWED(WITH_LIB, PROBE_ARGS(L"write", L"lib\\earlier"));
    const struct child *child = run_program(
        ARGS(RUNNER, PRIMARY_ONLY, L"--", RUNNER, WITH_LIB, L"--", PROBE, L"write", file));
    CHECK(child->exit_code == 127 && strstr(child->output_text, "windows-acl-run: ") &&
          !path_exists(file));
}

/* The gaps that docs/windows.md lists. If Windows fixes one, its test fails and the page must
 * be updated. */

TEST(test_gap_what_everyone_may_write_stays_writable)
{
    set_dacl(L"other", L"D:P(A;OICI;FA;;;WD)");
    ASSERT_ALLOWED(IN_MODE(L"read-only"), PROBE_ARGS(L"write", L"other\\file"));
}

TEST(test_gap_hard_link_in_root_makes_file_writable)
{
    create_file(get_test_path(L"other\\file"), "");
    CHECK(CreateHardLinkW(get_test_path(L"app\\link"), get_test_path(L"other\\file"), nullptr));
    ASSERT_ALLOWED(PRIMARY_ONLY, PROBE_ARGS(L"write", L"other\\file"));
}

TEST(test_gap_full_control_of_a_directory_lets_its_files_be_deleted)
{
    create_file(get_test_path(L"other\\file"), "");
    ASSERT_ALLOWED(IN_MODE(L"read-only"), PROBE_ARGS(L"delete", L"other\\file"));
}
