/* The ssh-agent's socket is usually in /tmp, where an earlier confined command may have replaced it
 * with another server's socket or a symlink. Neither may extend this command's grants. */
#include "sandbox/linux/ssh_agent.h"

#include <stdint.h>

#include "base/os.h"
#include "base/path.h"
#include "policy/exposure.h"
#include "sandbox/environment.h"

constexpr int BIRTH_TOLERANCE_NS = 100 * 1000 * 1000;

/* Other workspaces' sandboxes may write in a shared temp directory even if this one cannot. */
static bool is_trusted_entry(const void *policy, const char *entry)
{
    for (const char *const *temp = os_get_shared_temp_directories(); *temp; temp++)
        if (path_is_within(entry, *temp))
            return false;
    return !sandbox_can_modify_entry(policy, entry);
}

/* Renaming or linking a file updates its ctime, which no system call can reset. */
static bool has_original_name(const struct statx *status)
{
    int64_t age = (status->stx_ctime.tv_sec - status->stx_btime.tv_sec) * INT64_C(1000000000) +
                  status->stx_ctime.tv_nsec - status->stx_btime.tv_nsec;
    return (status->stx_mask & STATX_BTIME) && status->stx_nlink == 1 && age < BIRTH_TOLERANCE_NS;
}

int ssh_agent_open(const struct grants *grants, char *const envp[])
{
    const char *value = environment_get(envp, "SSH_AUTH_SOCK");
    char path[PATH_MAX];
    if (!value || path_resolve_trusted(path, value, is_trusted_entry, grants->policy) < 0)
        return -1;

    AUTO_CLOSE int fd = os_open_nofollow(path, OS_OPEN_PATH, 0);
    struct statx status;
    if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) < 0 ||
        !S_ISSOCK(status.stx_mode) ||
        (!is_trusted_entry(grants->policy, path) && !has_original_name(&status)))
        return -1;
    return take_fd(&fd);
}
