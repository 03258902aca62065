/* The process is assigned to its job at creation, so it can never outlive the runner. */
#include "spawn.h"

struct spawn_context {
    STARTUPINFOEXW startup;
    HANDLE inherited[3];
    size_t inherited_count;
    HANDLE job;
};

static void clear_context(struct spawn_context *context)
{
    if (context->startup.lpAttributeList)
        DeleteProcThreadAttributeList(context->startup.lpAttributeList);
    free(context->startup.lpAttributeList);
    for (size_t i = 0; i < context->inherited_count; i++)
        CloseHandle(context->inherited[i]);
    close_handle(&context->job);
}

/* A host may pass handles that are not inheritable, or the same handle twice. */
static int duplicate_standard_handles(struct spawn_context *context)
{
    STARTUPINFOW *startup = &context->startup.StartupInfo;
    const DWORD ids[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
    HANDLE *const copies[] = {&startup->hStdInput, &startup->hStdOutput, &startup->hStdError};
    startup->dwFlags = STARTF_USESTDHANDLES;
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        HANDLE self = GetCurrentProcess(), handle = GetStdHandle(ids[i]);
        if (!is_valid_handle(handle))
            continue;
        if (!DuplicateHandle(self, handle, self, copies[i], 0, TRUE, DUPLICATE_SAME_ACCESS))
            return fail_win32(L"cannot duplicate standard handle %d", (int)i);
        context->inherited[context->inherited_count++] = *copies[i];
    }
    return 0;
}

static int create_job(HANDLE *job)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
        .BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    };
    if (!(*job = CreateJobObjectW(nullptr, nullptr)) ||
        !SetInformationJobObject(*job, JobObjectExtendedLimitInformation, &limits, sizeof limits))
        return fail_win32(L"cannot create a job object");
    return 0;
}

static int create_attribute_list(struct spawn_context *context)
{
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, 2, 0, &size);
    AUTO_FREE LPPROC_THREAD_ATTRIBUTE_LIST buffer = malloc(size);
    if (!buffer || !InitializeProcThreadAttributeList(buffer, 2, 0, &size))
        return fail(L"out of memory");
    LPPROC_THREAD_ATTRIBUTE_LIST list = context->startup.lpAttributeList = TAKE(buffer);

    if (!UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_JOB_LIST, &context->job,
                                   sizeof context->job, nullptr, nullptr) ||
        (context->inherited_count > 0 &&
         !UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, context->inherited,
                                    context->inherited_count * sizeof(HANDLE), nullptr, nullptr)))
        return fail_win32(L"cannot set the process creation attributes");
    return 0;
}

/* The console also sends these events to the command. SetConsoleCtrlHandler(nullptr, TRUE) is not
 * used because the command would inherit that setting. */
static BOOL WINAPI ignore_interrupt(DWORD event)
{
    return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
}

/* Waits up to 5 seconds, because termination is asynchronous and files stay open until it ends. */
static void terminate_job(HANDLE job)
{
    TerminateJobObject(job, 1);
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION info;
    for (int attempt = 0; attempt < 500; attempt++) {
        if (!QueryInformationJobObject(job, JobObjectBasicAccountingInformation, &info, sizeof info,
                                       nullptr) ||
            info.ActiveProcesses == 0)
            return;
        Sleep(10);
    }
}

int spawn_and_wait(HANDLE token, struct command *command, DWORD *exit_code)
{
    CLEANUP(clear_context)
    struct spawn_context context = {.startup.StartupInfo.cb = sizeof context.startup};
    if (duplicate_standard_handles(&context) < 0 || create_job(&context.job) < 0 ||
        create_attribute_list(&context) < 0)
        return -1;
    if (!SetConsoleCtrlHandler(ignore_interrupt, TRUE))
        return fail_win32(L"cannot install the Ctrl+C handler");

    PROCESS_INFORMATION info;
    if (!CreateProcessAsUserW(token, command->program, command->line, nullptr, nullptr,
                              context.inherited_count > 0, EXTENDED_STARTUPINFO_PRESENT, nullptr,
                              nullptr, &context.startup.StartupInfo, &info))
        return fail_win32(L"cannot start %ls", command->program);
    CloseHandle(info.hThread);

    AUTO_HANDLE HANDLE process = info.hProcess;
    int result = 0;
    if (WaitForSingleObject(process, INFINITE) != WAIT_OBJECT_0 ||
        !GetExitCodeProcess(process, exit_code))
        result = fail_win32(L"cannot get the exit code of %ls", command->program);
    terminate_job(context.job);
    return result;
}
