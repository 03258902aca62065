/* Reads and switches credentials: see credentials.h. */
#include "sandbox/supervisor/credentials.h"

#include <string.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>

#include "sandbox/supervisor/target_process.h"

/* Needed to inspect a caller. They do not affect file access. */
static const uint64_t INSPECT_CAPS = CAPABILITY(CAP_SYS_PTRACE) | CAPABILITY(CAP_SYS_RESOURCE);

static int read_credentials(pid_t thread, struct credentials *credentials)
{
    AUTO_BUFFER struct string_buffer status = {};
    const char *uids = caller_read_field(thread, "status", "Uid:", &status);
    const char *gids = uids ? caller_read_field(thread, "status", "Gid:", &status) : nullptr;
    const char *groups = gids ? caller_read_field(thread, "status", "Groups:", &status) : nullptr;
    const char *caps = groups ? caller_read_field(thread, "status", "CapEff:", &status) : nullptr;
    if (!caps)
        return -1;

    /* The fourth fields are the fsuid and the fsgid. */
    char *end;
    for (int i = 0; i < 4; i++) {
        credentials->uid = strtoul(uids, &end, 10);
        uids = end;
        credentials->gid = strtoul(gids, &end, 10);
        gids = end;
    }
    for (credentials->group_count = 0;; groups = end) {
        gid_t group = strtoul(groups, &end, 10);
        if (end == groups)
            break;
        if (credentials->group_count == GROUPS_MAX)
            return set_errno(EPERM);
        credentials->groups[credentials->group_count++] = group;
    }
    credentials->capabilities.effective = strtoull(caps, nullptr, 16);
    return 0;
}

int credentials_init(struct credentials *own)
{
    struct capabilities *capabilities = &own->capabilities;
    if (capabilities_get(capabilities) < 0)
        return -1;
    if (!capabilities->permitted)
        return 0;
    capabilities->permitted &= geteuid() == 0 ? RETAINED_CAPABILITIES | INSPECT_CAPS : INSPECT_CAPS;
    capabilities->effective = capabilities->permitted;
    return capabilities_set(*capabilities) < 0 ? -1 : read_credentials(gettid(), own);
}

int credentials_read_caller(pid_t caller, const struct credentials *own,
                            struct credentials *credentials)
{
    credentials->capabilities = own->capabilities;
    if (!own->capabilities.permitted)
        return 0;
    if (read_credentials(caller, credentials) < 0)
        return -1;
    credentials->capabilities.effective |= INSPECT_CAPS;
    credentials->capabilities.effective &= own->capabilities.permitted;
    return 0;
}

static bool have_same_groups(const struct credentials *a, const struct credentials *b)
{
    return a->group_count == b->group_count &&
           memcmp(a->groups, b->groups, a->group_count * sizeof *a->groups) == 0;
}

int credentials_switch(const struct credentials *from, const struct credentials *to)
{
    uint64_t permitted = to->capabilities.permitted;
    if (!permitted || (from->uid == to->uid && from->gid == to->gid && have_same_groups(from, to) &&
                       from->capabilities.effective == to->capabilities.effective))
        return 0;

    /* libc's setgroups() changes every thread. setfsuid() returns only the previous id. */
    if (capabilities_set((struct capabilities){permitted, permitted}) < 0 ||
        (!have_same_groups(from, to) && syscall(SYS_setgroups, to->group_count, to->groups) < 0))
        return -1;
    setfsgid(to->gid);
    setfsuid(to->uid);
    if ((gid_t)setfsgid(to->gid) != to->gid || (uid_t)setfsuid(to->uid) != to->uid)
        return set_errno(EPERM);
    return capabilities_set(to->capabilities);
}
