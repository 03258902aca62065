/* Tests option parsing and lexical path validation. No path is opened. */
#include "harness.h"
#include "options.h"
#include "path.h"

#define HOST(mode) L"--workspace", L"C:\\ws", L"--temp", L"C:\\tmp", L"--mode", mode
#define WRITABLE HOST(L"workspace-write")

static struct options options;

#define PARSE(...) options_parse(&options, ARGS(__VA_ARGS__))

TEST(test_host_arguments_parse_in_both_modes)
{
    ASSERT_SUCCESS(PARSE(HOST(L"read-only"), L"--", L"bash"));
    CHECK(!options.writable && options.root_count == 1);
    ASSERT_SUCCESS(
        PARSE(WRITABLE, L"--write-sid", L"S-1", L"--temp-write-sid", L"S-2", L"--", L"bash"));
    CHECK(options.writable && wcscmp(options.temp_sid, L"S-2") == 0);
}

TEST(test_primary_is_first_root_in_any_option_order)
{
    ASSERT_SUCCESS(PARSE(L"--root", L"D:\\a", WRITABLE, L"--root", L"D:\\b", L"--", L"bash"));
    CHECK(options.root_count == 3 && wcscmp(options.roots[0], L"C:\\ws") == 0);
    CHECK(wcscmp(options.roots[1], L"D:\\a") == 0 && wcscmp(options.roots[2], L"D:\\b") == 0);
}

TEST(test_arguments_after_separator_belong_to_command)
{
    wchar_t **arguments = ARGS(WRITABLE, L"--", L"bash", L"--root", L"D:\\a", L"--");
    ASSERT_SUCCESS(options_parse(&options, arguments));
    CHECK(options.root_count == 1 && options.command == arguments + 7);
}

TEST(test_unknown_duplicate_or_incomplete_options_are_rejected)
{
    ASSERT_ERROR(L"unknown argument --deny",
                 PARSE(WRITABLE, L"--deny", L"C:\\ws\\a", L"--", L"bash"));
    ASSERT_ERROR(L"unknown argument", PARSE(WRITABLE, L"--root=D:\\a", L"--", L"bash"));
    ASSERT_ERROR(L"unknown argument bash", PARSE(WRITABLE, L"bash"));
    ASSERT_ERROR(L"--mode is specified twice",
                 PARSE(WRITABLE, L"--mode", L"read-only", L"--", L"bash"));
    ASSERT_ERROR(L"--root requires a value", PARSE(WRITABLE, L"--root"));
    ASSERT_ERROR(L"--root requires a value", PARSE(WRITABLE, L"--root", L"", L"--", L"bash"));
    ASSERT_ERROR(L"--root requires a value", PARSE(WRITABLE, L"--root", L"--", L"bash"));
    ASSERT_ERROR(L"and a command", PARSE(WRITABLE));
    ASSERT_ERROR(L"and a command", PARSE(WRITABLE, L"--"));
    ASSERT_ERROR(L"all required", PARSE(L"--workspace", L"C:\\ws", L"--", L"bash"));
    ASSERT_ERROR(L"not danger-full-access", PARSE(HOST(L"danger-full-access"), L"--", L"bash"));
    ASSERT_ERROR(L"must be specified together",
                 PARSE(WRITABLE, L"--write-sid", L"S-1", L"--", L"bash"));
    ASSERT_ERROR(L"cannot be combined",
                 PARSE(HOST(L"read-only"), L"--root", L"D:\\a", L"--", L"bash"));
}

static int parse_with_roots(size_t count)
{
    static wchar_t *arguments[2 * ROOTS_MAX + 16] = {WRITABLE};
    wchar_t **end = arguments + 6;
    for (size_t i = 0; i < count; i++) {
        *end++ = L"--root";
        *end++ = L"D:\\a";
    }
    memcpy(end, ARGS(L"--", L"bash"), 3 * sizeof *end);
    return options_parse(&options, arguments);
}

TEST(test_256_additional_roots_are_the_limit)
{
    ASSERT_SUCCESS(parse_with_roots(256));
    ASSERT_ERROR(L"too-many-roots", parse_with_roots(257));
}

TEST(test_unc_device_and_non_literal_paths_are_rejected_lexically)
{
    wchar_t **paths =
        ARGS(L"\\\\host\\share", L"//host/share", L"\\/host/share", L"/\\host/share",
             L"\\\\?\\C:\\ws", L"\\\\.\\pipe\\x", L"\\??\\C:\\ws", L"C:\\ws\\nul",
             L"C:\\Con .txt\\a", L"C:\\COM1", L"C:\\lpt\u00b9.x", L"C:\\ws:stream", L"C:\\ws.",
             L"C:\\ws \\a", L"C:\\a\\..\\b", L"C:\\*", L"C:\\a\nb", L"C:\\\xd800");
    for (; *paths; paths++) {
        ASSERT_ERROR(L"unsupported-path", PARSE(WRITABLE, L"--root", *paths, L"--", L"bash"));
        ASSERT_ERROR(L"unsupported-path", PARSE(L"--workspace", L"C:\\ws", L"--temp", *paths,
                                                L"--mode", L"read-only", L"--", L"bash"));
    }
}

TEST(test_a_path_without_a_drive_and_a_root_is_not_absolute)
{
    for (wchar_t **path = ARGS(L"", L"ws", L"\\ws", L"/ws", L"C:", L"C:ws", L"1:\\ws"); *path;
         path++)
        ASSERT_ERROR(L"not-absolute", path_validate(*path));
}

TEST(test_valid_names_with_special_characters_are_accepted)
{
    wchar_t **paths = ARGS(L"c:/ws/", L"C:\\.git", L"C:\\console\\com10\\com", L"C:\\a b\\%x% & ^y",
                           L"D:\\\u9879\u76ee\\\U0001f600");
    for (; *paths; paths++)
        ASSERT_SUCCESS(path_validate(*paths));
}

TEST(test_normalize_collapses_separators)
{
    AUTO_FREE wchar_t *deep = path_normalize(L"C://a\\\\b/c/"), *drive = path_normalize(L"C://");
    CHECK(wcscmp(deep, L"C:\\a\\b\\c") == 0 && wcscmp(drive, L"C:\\") == 0);
}

TEST(test_overlap_compares_components_case_insensitively)
{
    CHECK(path_overlaps(L"C:\\\u00c9", L"c:\\\u00e9\\a") && path_overlaps(L"C:\\a\\b", L"C:\\A"));
    CHECK(path_overlaps(L"C:\\", L"C:\\a") && path_overlaps(L"C:\\a", L"C:\\a"));
    CHECK(!path_overlaps(L"C:\\app", L"C:\\app2") && !path_overlaps(L"C:\\a", L"D:\\a"));
}

TEST(test_a_failure_is_one_escaped_utf8_line_and_status_127)
{
    const struct child *child = run_program(ARGS(RUNNER, L"--\u00e9\x1b\n"));
    CHECK(child->exit_code == 127);
    CHECK(strcmp(child->output_text,
                 "windows-acl-run: usage: unknown argument --\xc3\xa9\\x1b\\x0a; see "
                 "--help\n") == 0);
    CHECK(run_program(ARGS(RUNNER))->exit_code == 127);
    child = run_program(ARGS(RUNNER, L"--help"));
    CHECK(child->exit_code == 0 && strstr(child->output_text, "--root DIR"));
}
