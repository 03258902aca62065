/* The tag is RLIMIT_LOCKS, which Linux does not enforce. It is readable even for a non-dumpable
 * process or one that has overwritten its environment. The soft limit is the key, and the hard
 * limit is the launch id. The highest set bit of each distinguishes it from an ordinary limit. */
#include "sandbox/process/tag.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/file.h"

constexpr uint64_t KEY_BASE = UINT64_C(1) << 61;
constexpr uint64_t LAUNCH_ID_BASE = UINT64_C(1) << 62;
constexpr int LIMITS_SIZE_MAX = 64 << 10;

bool process_tag_set(uint64_t key)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_LOCKS, &limit) < 0)
        return false;
    /* The ids descend, because an unprivileged process can only lower its hard limit. */
    uint64_t sequence = (2 * LAUNCH_ID_BASE >> TAG_PID_BITS) - 1 - (uint64_t)get_monotonic_ms();
    if (limit.rlim_max > LAUNCH_ID_BASE && sequence >= limit.rlim_max >> TAG_PID_BITS)
        sequence = (limit.rlim_max >> TAG_PID_BITS) - 1;
    limit = (struct rlimit){KEY_BASE | key, sequence << TAG_PID_BITS | (uint64_t)getpid()};
    return setrlimit(RLIMIT_LOCKS, &limit) == 0;
}

bool process_tag_exceeds_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_LOCKS, &limit) == 0 && limit.rlim_max < LAUNCH_ID_BASE;
}

void process_tag_clear(void)
{
    struct process_tag tag;
    if (process_tag_read(0, &tag))
        setrlimit(RLIMIT_LOCKS, &(struct rlimit){tag.launch_id, tag.launch_id});
}

/* prlimit() requires equal user and group ids, but a command can have another group. */
static bool read_limits_file(pid_t pid, struct rlimit *limit)
{
    static const char label[] = "Max file locks";
    AUTO_BUFFER struct string_buffer limits = {};
    char path[32];
    struct stat status;

    /* Only a command of root can change its uid. */
    snprintf(path, sizeof(path), "/proc/%d", pid);
    if (geteuid() != 0 && (stat(path, &status) < 0 || status.st_uid != geteuid()))
        return false;
    snprintf(path, sizeof(path), "/proc/%d/limits", pid);
    if (read_file_at(AT_FDCWD, path, LIMITS_SIZE_MAX, &limits) < 0)
        return false;
    char *field = strstr(limits.data, label);
    if (!field)
        return false;
    limit->rlim_cur = strtoull(field + strlen(label), &field, 10);
    limit->rlim_max = strtoull(field, nullptr, 10);
    return true;
}

bool process_tag_read(pid_t pid, struct process_tag *tag)
{
    struct rlimit limit;
    if (prlimit(pid, RLIMIT_LOCKS, nullptr, &limit) < 0 &&
        (pid == 0 || errno == ESRCH || !read_limits_file(pid, &limit)))
        return false;
    *tag = (struct process_tag){limit.rlim_cur - KEY_BASE, limit.rlim_max};
    return limit.rlim_cur / KEY_BASE == 1 && limit.rlim_max / LAUNCH_ID_BASE == 1;
}
