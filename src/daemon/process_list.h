/* Lists and signals the processes that have a tag. Functions return 0, or -1 with errno, which is
 * ENOTSUP on macOS. */
#pragma once

#include "base/arena.h"
#include "base/string_buffer.h"
#include "sandbox/process/tag.h"

struct process {
    pid_t pid, parent;
    struct process_tag tag;
};

/* Empty when zero-initialized. */
struct process_list {
    struct process *items;
    size_t count;
};

/* Appends every tagged process except zombies. */
int process_list_read(struct process_list *list, struct arena *arena);
/* Appends the NUL-terminated arguments of `pid`. The last one may be truncated. */
int process_read_arguments(pid_t pid, struct string_buffer *arguments);
/* Fails with ESRCH if `process` has exited, even if its pid has been reused. */
int process_send_signal(const struct process *process, int signal_number);
/* True also for a zombie, and for a pid that was never used. */
bool process_has_exited(pid_t pid);
