/* vfork() copies no page tables, and lets the child report a failure through the memory that it
 * shares with the suspended parent. */
#include "sandbox/process/spawn.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/file.h"

pid_t fork_and_call(child_callback *callback, const void *context, struct error *err)
{
    volatile bool returned = false;
    volatile int result = 0;
    /* NOLINTBEGIN(*Vfork,bugprone-unsafe-functions): callbacks are safe in shared memory. */
    pid_t pid = vfork();
    if (pid == 0) {
        result = callback(context, err);
        returned = true;
        _exit(STATUS_SANDBOX_FAILED);
    }
    /* NOLINTEND(*Vfork,bugprone-unsafe-functions) */
    if (pid < 0)
        return fail_errno(err, "cannot start a process");
    if (!returned)
        return pid;
    waitpid(pid, nullptr, 0);
    return result;
}

int set_cloexec_above_stdio(void)
{
    return close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
}

int create_memory_file(const void *bytes, size_t size, struct error *err)
{
    AUTO_CLOSE int fd = memfd_create("mrw", MFD_CLOEXEC);
    bool is_written = fd >= 0 && write_all(fd, bytes, size) == 0 && lseek(fd, 0, SEEK_SET) == 0;
    int duplicate = is_written ? fcntl(fd, F_DUPFD_CLOEXEC, 3) : -1;
    return duplicate < 0 ? fail_errno(err, "cannot create an in-memory file") : duplicate;
}

int create_string_list_file(const struct string_list *list, struct error *err)
{
    AUTO_BUFFER struct string_buffer bytes = {};
    for (size_t i = 0; i < list->count; i++)
        buffer_append_n(&bytes, list->items[i], strlen(list->items[i]) + 1);
    if (list->arena.failed || bytes.failed)
        return fail_memory(err);
    return create_memory_file(bytes.data, bytes.length, err);
}
