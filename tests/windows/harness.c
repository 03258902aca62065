/* Runs the registered tests, and starts child processes for them. */
#include "harness.h"

#include <stdio.h>
#include <winioctl.h>

#include "command.h"
#include "directory.h"
#include "temp_directory.h"

static struct {
    const char *name;
    void (*run)(void);
} tests[64];
static size_t test_count;
static const char *current_test, *skip_reason, *last_output = "";
static wchar_t *test_directory;

void add_test(const char *name, void (*test)(void))
{
    CHECK(test_count < COUNT_OF(tests));
    /* Constructors run in reverse order of definition, so prepend each test. */
    memmove(tests + 1, tests, test_count++ * sizeof *tests);
    tests[0].name = name;
    tests[0].run = test;
}

void report_failed_check(const char *file, int line, const char *condition)
{
    printf("FAIL %s\n%s:%d: %s\nsystem error %lu; output of the last child: %s\n", current_test,
           file, line, condition, GetLastError(), last_output);
    fflush(stdout);
    error_print(L"last error");
    exit(1);
}

void skip_test(const char *reason)
{
    skip_reason = reason;
}

wchar_t *get_test_path(const wchar_t *relative)
{
    wchar_t *path = wide_format(L"%ls\\%ls", test_directory, relative);
    CHECK(path);
    return path;
}

wchar_t *get_build_path(const wchar_t *name)
{
    wchar_t self[MAX_PATH];
    CHECK(GetModuleFileNameW(nullptr, self, MAX_PATH));
    *wcsrchr(self, L'\\') = L'\0';
    wchar_t *path = wide_format(L"%ls\\%ls", self, name);
    CHECK(path);
    return path;
}

bool path_exists(const wchar_t *path)
{
    return GetFileAttributesW(path) != INVALID_FILE_ATTRIBUTES;
}

void create_file(const wchar_t *path, const char *content)
{
    FILE *file = _wfopen(path, L"wb");
    CHECK(file && fputs(content, file) >= 0 && fclose(file) == 0);
}

bool create_junction(const wchar_t *link, const wchar_t *target)
{
    struct {
        DWORD tag;
        WORD length, reserved, target_offset, target_length, print_offset, print_length;
        wchar_t names[MAX_PATH];
    } reparse_data = {.tag = IO_REPARSE_TAG_MOUNT_POINT};
    int unit_count = _snwprintf(reparse_data.names, MAX_PATH - 2, L"\\??\\%ls", target);
    CHECK(unit_count > 0 && CreateDirectoryW(link, nullptr));
    reparse_data.target_length = unit_count * sizeof(wchar_t);
    reparse_data.print_offset = reparse_data.target_length + sizeof(wchar_t);
    reparse_data.length = 8 + reparse_data.print_offset + sizeof(wchar_t);

    AUTO_HANDLE HANDLE handle =
        CreateFileW(link, GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                    FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT, nullptr);
    DWORD size;
    return DeviceIoControl(handle, FSCTL_SET_REPARSE_POINT, &reparse_data, 8 + reparse_data.length,
                           nullptr, 0, &size, nullptr);
}

void child_start(struct child *child, DWORD flags, wchar_t *const argv[])
{
    struct command command;
    AUTO_HANDLE HANDLE child_stdin = nullptr, child_stdout = nullptr;
    ASSERT_SUCCESS(command_init(&command, argv));
    memset(child, 0, sizeof *child);
    CHECK(CreatePipe(&child_stdin, &child->input, nullptr, 0));
    CHECK(CreatePipe(&child->output, &child_stdout, nullptr, 0));
    CHECK(SetHandleInformation(child_stdin, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT));
    CHECK(SetHandleInformation(child_stdout, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT));

    STARTUPINFOW startup = {.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = child_stdin,
                            .hStdOutput = child_stdout,
                            .hStdError = child_stdout};
    PROCESS_INFORMATION info;
    CHECK(CreateProcessW(command.program, command.line, nullptr, nullptr, TRUE, flags, nullptr,
                         nullptr, &startup, &info));
    CloseHandle(info.hThread);
    child->process = info.hProcess;
    last_output = child->output_text;
}

static bool read_output(struct child *child)
{
    DWORD length = strlen(child->output_text), size;
    CHECK(length < sizeof child->output_text - 1);
    return ReadFile(child->output, child->output_text + length,
                    sizeof child->output_text - 1 - length, &size, nullptr);
}

void wait_for_output(struct child *child, const char *text)
{
    while (!strstr(child->output_text, text))
        CHECK(read_output(child));
}

void child_wait(struct child *child)
{
    close_handle(&child->input);
    while (read_output(child))
        continue;
    CHECK(WaitForSingleObject(child->process, INFINITE) == WAIT_OBJECT_0);
    CHECK(GetExitCodeProcess(child->process, &child->exit_code));
    close_handle(&child->output);
    close_handle(&child->process);
}

const struct child *run_program(wchar_t *const argv[])
{
    static struct child child;
    child_start(&child, 0, argv);
    child_wait(&child);
    return &child;
}

int wmain(void)
{
    wchar_t system_temp[MAX_PATH + 1];
    AUTO_DIRECTORY struct directory parent = {};
    CHECK(GetTempPathW(COUNT_OF(system_temp), system_temp));
    ASSERT_SUCCESS(directory_open(&parent, system_temp));

    for (size_t i = 0; i < test_count; i++) {
        current_test = tests[i].name;
        skip_reason = nullptr;
        CHECK(test_directory = temp_directory_generate_path(parent.path));
        ASSERT_SUCCESS(temp_directory_create(test_directory));
        for (wchar_t **name = ARGS(L"app", L"lib", L"other", L"temp"); *name; name++)
            CHECK(CreateDirectoryW(get_test_path(*name), nullptr));
        tests[i].run();
        ASSERT_SUCCESS(temp_directory_remove(test_directory));
        if (skip_reason)
            printf("SKIP %s: %s\n", current_test, skip_reason);
        else
            printf("ok   %s\n", current_test);
        fflush(stdout);
    }
    return test_count == 0;
}
