/* Tests the runner on a system that does not enforce restricted tokens, such as Wine. */
#include "harness.h"

TEST(test_runner_starts_no_command_and_creates_no_files)
{
    wchar_t *file = get_test_path(L"app\\file");
    for (wchar_t **mode = ARGS(L"workspace-write", L"read-only"); *mode; mode++) {
        const struct child *child =
            run_program(ARGS(RUNNER, IN_MODE(*mode), L"--", PROBE, L"write", file));
        CHECK(child->exit_code == 127);
        CHECK(strstr(child->output_text, "windows-acl-run: sandbox-unavailable: ") ==
              child->output_text);
        CHECK(strstr(child->output_text, "does not enforce restricted tokens"));
        CHECK(!path_exists(file) && RemoveDirectoryW(get_test_path(L"temp")));
        CHECK(CreateDirectoryW(get_test_path(L"temp"), nullptr));
    }
    CHECK(run_program(ARGS(PROBE, L"write", file))->exit_code == 0 && path_exists(file));
}
