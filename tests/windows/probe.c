/* The command that the tests run: `probe OPERATION ARGUMENT...`. An operation that attempts a write
 * prints "started" first, and exits with 0 on success or with the Win32 error code. */
#include <aclapi.h>
#include <fcntl.h>
#include <stdio.h>

#include "spawn.h"

int _dowildcard = 0;

static void print_flushed(const char *text)
{
    fputs(text, stdout);
    fflush(stdout);
}

static DWORD get_exit_code(bool succeeded)
{
    return succeeded ? 0 : GetLastError();
}

static DWORD print_arguments(wchar_t **argv)
{
    for (; *argv; argv++) {
        char bytes[1024];
        if (!WideCharToMultiByte(CP_UTF8, 0, *argv, -1, bytes, sizeof bytes, nullptr, nullptr))
            return GetLastError();
        printf("[%s]", bytes);
    }
    return 0;
}

static DWORD parse_exit_code(wchar_t **argv)
{
    return wcstoul(argv[0], nullptr, 0);
}

static DWORD copy_input([[maybe_unused]] wchar_t **argv)
{
    for (int byte; (byte = getchar()) != EOF;)
        putchar(byte);
    fflush(stdout);
    return fputs("|stderr", stderr) < 0;
}

static DWORD signal_event(wchar_t **argv)
{
    return get_exit_code(SetEvent(ULongToHandle(wcstoul(argv[0], nullptr, 10))));
}

static DWORD sleep_forever([[maybe_unused]] wchar_t **argv)
{
    print_flushed("waiting");
    Sleep(INFINITE);
    return 0;
}

/* Exits while a child process still has stdout open. */
static DWORD spawn_orphan([[maybe_unused]] wchar_t **argv)
{
    wchar_t self[MAX_PATH], line[] = L"probe hang";
    STARTUPINFOW startup = {.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE)};
    PROCESS_INFORMATION info;
    return get_exit_code(
        GetModuleFileNameW(nullptr, self, MAX_PATH) &&
        CreateProcessW(self, line, nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup, &info));
}

static BOOL WINAPI handle_interrupt([[maybe_unused]] DWORD event)
{
    Sleep(200); /* if Ctrl+C killed the runner, its job terminates this process first */
    ExitProcess(42);
}

/* Sends CTRL_C_EVENT to its console. */
static DWORD send_interrupt(wchar_t **argv)
{
    if (!SetConsoleCtrlHandler(handle_interrupt, TRUE) ||
        !GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0))
        return GetLastError();
    return sleep_forever(argv);
}

/* Calls spawn_and_wait() with this process's unrestricted token. */
static DWORD spawn_command(wchar_t **argv)
{
    struct command command;
    AUTO_HANDLE HANDLE token = nullptr;
    DWORD exit_code, rights = TOKEN_QUERY | TOKEN_DUPLICATE | TOKEN_ASSIGN_PRIMARY;
    /* A CI service may have started the tests with Ctrl+C ignored. */
    if (!SetConsoleCtrlHandler(nullptr, FALSE) ||
        !OpenProcessToken(GetCurrentProcess(), rights, &token))
        return GetLastError();
    if (command_init(&command, argv) == 0 && spawn_and_wait(token, &command, &exit_code) == 0)
        return exit_code;
    error_print(L"probe");
    return 127;
}

static DWORD write_file(wchar_t **argv)
{
    print_flushed("started");
    AUTO_HANDLE HANDLE file =
        CreateFileW(argv[0], GENERIC_WRITE, FILE_SHARE_READ, nullptr, OPEN_ALWAYS, 0, nullptr);
    DWORD size;
    return get_exit_code(is_valid_handle(file) && WriteFile(file, "written", 7, &size, nullptr));
}

static DWORD read_file(wchar_t **argv)
{
    return _wfreopen(argv[0], L"rb", stdin) ? copy_input(argv) : 1;
}

static DWORD make_directory(wchar_t **argv)
{
    print_flushed("started");
    return get_exit_code(CreateDirectoryW(argv[0], nullptr));
}

static DWORD delete_file(wchar_t **argv)
{
    print_flushed("started");
    return get_exit_code(DeleteFileW(argv[0]));
}

static DWORD rename_file(wchar_t **argv)
{
    print_flushed("started");
    return get_exit_code(MoveFileW(argv[0], argv[1]));
}

static DWORD set_null_dacl(wchar_t **argv)
{
    print_flushed("started");
    return SetNamedSecurityInfoW(argv[0], SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, nullptr,
                                 nullptr, nullptr, nullptr);
}

static DWORD write_pipe([[maybe_unused]] wchar_t **argv)
{
    print_flushed("started");
    HANDLE reader, writer;
    DWORD size;
    return get_exit_code(CreatePipe(&reader, &writer, nullptr, 0) &&
                         WriteFile(writer, "x", 1, &size, nullptr));
}

/* Writes a file in its temp directory, prints the file's path, and waits for input or end of file.
 */
static DWORD write_temp_file([[maybe_unused]] wchar_t **argv)
{
    wchar_t path[MAX_PATH + 8];
    if (!GetTempPathW(MAX_PATH, path))
        return GetLastError();
    wchar_t *file[] = {wcscat(path, L"file"), nullptr};
    DWORD error = write_file(file);
    print_arguments(file);
    fflush(stdout);
    getchar();
    return error;
}

int wmain(int argc, wchar_t *argv[])
{
    static const struct {
        const wchar_t *name;
        DWORD (*run)(wchar_t **argv);
    } operations[] = {
        {L"arguments", print_arguments},
        {L"exit", parse_exit_code},
        {L"cat", copy_input},
        {L"signal", signal_event},
        {L"hang", sleep_forever},
        {L"orphan", spawn_orphan},
        {L"interrupt", send_interrupt},
        {L"spawn", spawn_command},
        {L"write", write_file},
        {L"read", read_file},
        {L"mkdir", make_directory},
        {L"delete", delete_file},
        {L"rename", rename_file},
        {L"open-up", set_null_dacl},
        {L"pipe", write_pipe},
        {L"temp", write_temp_file},
    };
    _setmode(_fileno(stdout), _O_BINARY);
    for (size_t i = 0; argc > 1 && i < COUNT_OF(operations); i++)
        if (wcscmp(argv[1], operations[i].name) == 0)
            return (int)operations[i].run(argv + 2);
    return ERROR_BAD_ARGUMENTS;
}
