/* macOS enforces every resource limit, so none can store a tag. */
#include "sandbox/process/tag.h"

bool process_tag_set(uint64_t)
{
    return false;
}

bool process_tag_exceeds_limit(void)
{
    return false;
}

void process_tag_clear(void)
{
}

bool process_tag_read(pid_t, struct process_tag *)
{
    return false;
}
