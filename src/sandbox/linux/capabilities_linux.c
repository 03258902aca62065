/* Capabilities and no_new_privs: see capabilities.h. */
#include "sandbox/linux/capabilities.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

int capabilities_get(struct capabilities *capabilities)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct words[2] = {};
    if (syscall(SYS_capget, &header, words) < 0)
        return -1;
    capabilities->effective = words[0].effective | (uint64_t)words[1].effective << 32;
    capabilities->permitted = words[0].permitted | (uint64_t)words[1].permitted << 32;
    return 0;
}

int capabilities_set(struct capabilities capabilities)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct words[2] = {
        {(uint32_t)capabilities.effective, (uint32_t)capabilities.permitted, 0},
        {capabilities.effective >> 32, capabilities.permitted >> 32, 0},
    };
    return (int)syscall(SYS_capset, &header, words);
}

bool has_capability(int capability)
{
    struct capabilities current;
    return capabilities_get(&current) == 0 && (current.effective & CAPABILITY(capability));
}

static int restrict_capabilities(uint64_t mask, struct error *err)
{
    /* With no_new_privs an exec adds no capability, even for root, so the bounding set can stay. */
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return fail_unavailable_errno(err, "cannot set no_new_privs");
    struct capabilities old;
    if (capabilities_get(&old) < 0 ||
        (old.permitted &&
         capabilities_set((struct capabilities){old.effective & mask, old.permitted & mask}) < 0))
        return fail_unavailable_errno(err, "cannot drop capabilities");
    return 0;
}

int drop_privileges(struct error *err)
{
    return restrict_capabilities(geteuid() == 0 ? RETAINED_CAPABILITIES : 0, err);
}

int drop_privileges_at_exec(struct error *err)
{
    return restrict_capabilities(CAPABILITY(CAP_WAKE_ALARM), err);
}
