/* No process has a tag on macOS. */
#include "daemon/process_list.h"

int process_list_read(struct process_list *, struct arena *)
{
    return fail_with_errno(ENOTSUP);
}

bool process_has_exited(pid_t)
{
    return false;
}

int process_read_arguments(pid_t, struct string_buffer *)
{
    return fail_with_errno(ENOTSUP);
}

int process_send_signal(const struct process *, int)
{
    return fail_with_errno(ENOTSUP);
}
