/* Tests process creation and termination. `probe spawn` uses the runner's code with an unrestricted
 * token. */
#include <stdio.h>

#include "command.h"
#include "harness.h"

#define SPAWN_ARGS(...) ARGS(PROBE, L"spawn", PROBE, __VA_ARGS__)

static struct child child;

TEST(test_arguments_are_quoted_by_the_documented_rules)
{
    struct command command;
    wchar_t **argv = ARGS(PROBE, L"a\\b\\", L"", L"a b\\", L"a\\\"b");
    ASSERT_SUCCESS(command_init(&command, argv));
    CHECK(wcscmp(wcsstr(command.line, L" a\\b"), L" a\\b\\ \"\" \"a b\\\\\" \"a\\\\\\\"b\"") == 0);
}

TEST(test_all_short_strings_of_special_characters_round_trip)
{
    static const wchar_t alphabet[] = L"\\\" \ta*";
    constexpr int ALPHABET_SIZE = COUNT_OF(alphabet) - 1;
    constexpr int STRING_COUNT = 1 + 6 + 36 + 216 + 1296; /* all strings of length 0 to 4 */
    static wchar_t strings[STRING_COUNT][5], *argv[STRING_COUNT + 5];
    static char expected[STRING_COUNT * 6];
    memcpy(argv, SPAWN_ARGS(L"arguments"), 4 * sizeof *argv);
    for (int i = 0; i < STRING_COUNT; i++) {
        wchar_t *end = argv[4 + i] = strings[i];
        for (int rest = i; rest > 0; rest = (rest - 1) / ALPHABET_SIZE)
            *end++ = alphabet[(rest - 1) % ALPHABET_SIZE];
        sprintf(strchr(expected, '\0'), "[%.4ls]", strings[i]);
    }
    CHECK(strcmp(run_program(argv)->output_text, expected) == 0);
}

TEST(test_unicode_newlines_and_shell_characters_are_literal)
{
    const struct child *result =
        run_program(SPAWN_ARGS(L"arguments", L"\u9879\U0001f600", L"a\nb", L"%PATH%&^"));
    CHECK(strcmp(result->output_text, "[\xe9\xa1\xb9\xf0\x9f\x98\x80][a\nb][%PATH%&^]") == 0);
}

TEST(test_oversized_command_line_is_rejected)
{
    static wchar_t quotes[WIDE_MAX / 2 + 1];
    struct command command;
    wmemset(quotes, L'"', COUNT_OF(quotes) - 1);
    ASSERT_ERROR(L"too-large", command_init(&command, ARGS(PROBE, quotes)));
}

static int resolve_program(wchar_t *name)
{
    struct command command;
    return command_init(&command, ARGS(name));
}

TEST(test_a_bare_name_is_looked_up_in_path_only)
{
    wchar_t previous_directory[MAX_PATH];
    create_file(get_test_path(L"app\\tool-1.2.exe"), "");
    CHECK(GetCurrentDirectoryW(MAX_PATH, previous_directory) &&
          SetCurrentDirectoryW(get_test_path(L"app")));
    ASSERT_SUCCESS(resolve_program(L"cmd"));
    ASSERT_ERROR(L"not-found", resolve_program(L"tool-1.2"));
    ASSERT_SUCCESS(resolve_program(L".\\tool-1.2"));
    ASSERT_SUCCESS(resolve_program(L"../app/tool-1.2.EXE"));
    CHECK(SetCurrentDirectoryW(previous_directory));
}

TEST(test_a_batch_file_is_never_started_directly)
{
    create_file(get_test_path(L"build.cmd"), "");
    ASSERT_ERROR(L"cmd /c", resolve_program(get_test_path(L"build.cmd")));
    ASSERT_ERROR(L"cmd /c", resolve_program(get_test_path(L"build.cmd.")));
    ASSERT_ERROR(L"cmd /c", resolve_program(get_test_path(L"build")));
}

TEST(test_32_bit_exit_code_is_propagated)
{
    CHECK(run_program(SPAWN_ARGS(L"exit", L"0"))->exit_code == 0);
    CHECK(run_program(SPAWN_ARGS(L"exit", L"256"))->exit_code == 256);
    CHECK(run_program(SPAWN_ARGS(L"exit", L"0xC0000005"))->exit_code == 0xC0000005);
}

TEST(test_the_three_standard_handles_are_inherited)
{
    DWORD size;
    child_start(&child, 0, SPAWN_ARGS(L"cat"));
    CHECK(WriteFile(child.input, "stdin", 5, &size, nullptr));
    child_wait(&child);
    CHECK(strcmp(child.output_text, "stdin|stderr") == 0);
}

TEST(test_no_other_handle_is_inherited)
{
    SECURITY_ATTRIBUTES inheritable = {sizeof inheritable, nullptr, TRUE};
    AUTO_HANDLE HANDLE event = CreateEventW(&inheritable, FALSE, FALSE, nullptr);
    AUTO_FREE wchar_t *number = wide_format(L"%lu", HandleToULong(event));
    run_program(ARGS(PROBE, L"signal", number));
    CHECK(WaitForSingleObject(event, 0) == WAIT_OBJECT_0);
    run_program(SPAWN_ARGS(L"signal", number));
    CHECK(WaitForSingleObject(event, 0) == WAIT_TIMEOUT);
}

/* In the next two tests, child_wait() returns only after every writer of the pipe has exited. */

TEST(test_orphaned_descendants_are_terminated)
{
    CHECK(run_program(SPAWN_ARGS(L"orphan"))->exit_code == 0);
}

TEST(test_command_is_terminated_with_runner)
{
    child_start(&child, 0, SPAWN_ARGS(L"hang"));
    wait_for_output(&child, "waiting");
    CHECK(TerminateProcess(child.process, 9));
    child_wait(&child);
    CHECK(child.exit_code == 9);
}

TEST(test_ctrl_c_reaches_the_command_and_the_runner_waits_for_it)
{
    child_start(&child, CREATE_NO_WINDOW, SPAWN_ARGS(L"interrupt"));
    child_wait(&child);
    CHECK(child.exit_code == 42);
}
