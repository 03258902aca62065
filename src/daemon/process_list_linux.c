/* process_list.h for Linux. It reads only /proc, so a hung file system does not delay it. */
#include "daemon/process_list.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/directory.h"
#include "base/file.h"

constexpr int PID_LIMIT = 1 << TAG_PID_BITS;
constexpr int PASSES_MAX = 64;
constexpr int STAT_SIZE_MAX = 4096;
constexpr int ARGUMENTS_SIZE_MAX = 256 << 10;
/* The indexes in /proc/PID/stat, counted from the state. */
constexpr int PARENT_INDEX = 1;
constexpr int THREAD_COUNT_INDEX = 17;

/* Sets `process->parent`. Fails with ESRCH for a zombie. */
static int read_status(struct process *process)
{
    AUTO_BUFFER struct string_buffer text = {};
    char path[32];
    long long fields[THREAD_COUNT_INDEX + 1];

    snprintf(path, sizeof(path), "/proc/%d/stat", process->pid);
    if (read_file_at(AT_FDCWD, path, STAT_SIZE_MAX, &text) < 0)
        return -1;
    char *state = strrchr(text.data, ')');
    if (!state || strlen(state) < strlen(") Z"))
        return fail_with_errno(ESRCH);
    char *cursor = state + strlen(") Z");
    for (size_t i = 1; i < COUNT_OF(fields); i++)
        fields[i] = strtoll(cursor, &cursor, 10);
    process->parent = (pid_t)fields[PARENT_INDEX];
    /* A main thread that has exited is a zombie while other threads run. */
    return strchr("ZX", state[2]) && fields[THREAD_COUNT_INDEX] <= 1 ? fail_with_errno(ESRCH) : 0;
}

/* Appends the processes that are not in the bit set `seen`. Returns how many had exited, or -1. */
static int read_new_processes(DIR *directory, uint8_t *seen, struct process_list *list,
                              struct arena *arena)
{
    int exited_count = 0;

    rewinddir(directory);
    for (const struct dirent *entry; (entry = read_directory_entry(directory));) {
        struct process process = {.pid = (pid_t)strtol(entry->d_name, nullptr, 10)};
        if (process.pid <= 0 || process.pid >= PID_LIMIT ||
            seen[process.pid / 8] & 1 << process.pid % 8)
            continue;
        seen[process.pid / 8] |= 1 << process.pid % 8;

        errno = 0;
        if (process_tag_read(process.pid, &process.tag) && read_status(&process) == 0)
            ARENA_APPEND(arena, list->items, list->count, process);
        else if (errno == ESRCH || errno == ENOENT)
            exited_count++;
        else if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
            return -1;
    }
    return errno ? -1 : exited_count;
}

int process_list_read(struct process_list *list, struct arena *arena)
{
    AUTO_FREE uint8_t *seen = calloc(PID_LIMIT / 8, 1);
    AUTO_DIR DIR *directory = seen ? opendir("/proc") : nullptr;
    int exited_count = directory ? 1 : -1;

    /* A process that has exited since the directory was read may have left a child. */
    for (int pass = 0; exited_count > 0 && pass < PASSES_MAX; pass++)
        exited_count = read_new_processes(directory, seen, list, arena);
    if (arena->failed)
        return fail_with_errno(ENOMEM);
    return exited_count < 0 ? -1 : 0;
}

bool process_has_exited(pid_t pid)
{
    return read_status(&(struct process){.pid = pid}) < 0 && (errno == ESRCH || errno == ENOENT);
}

int process_read_arguments(pid_t pid, struct string_buffer *arguments)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d/cmdline", pid);
    if (read_file_at(AT_FDCWD, path, ARGUMENTS_SIZE_MAX, arguments) < 0 && errno != EFBIG)
        return -1;
    return arguments->failed ? fail_with_errno(ENOMEM) : 0;
}

int process_send_signal(const struct process *process, int signal_number)
{
    struct process_tag tag;

    /* If the pid is reused after the descriptor is opened, no process receives the signal. */
    AUTO_CLOSE int fd = (int)syscall(SYS_pidfd_open, process->pid, 0);
    if (fd < 0)
        return errno == EINVAL || errno == ENOENT ? fail_with_errno(ESRCH) : -1;
    if (!process_tag_read(process->pid, &tag) || tag.launch_id != process->tag.launch_id)
        return fail_with_errno(ESRCH);
    return (int)syscall(SYS_pidfd_send_signal, fd, signal_number, nullptr, 0);
}
