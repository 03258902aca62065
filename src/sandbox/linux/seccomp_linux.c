/* Installs a precompiled seccomp filter. */
#include "sandbox/linux/seccomp.h"

#include <linux/seccomp.h>
#include <sys/syscall.h>

/* Linux 5.19: only a fatal signal interrupts a call that the supervisor has received. */
constexpr unsigned long WAIT_KILLABLE_RECV = 1 << 5;

int install_seccomp_filter(unsigned flags, const struct sandbox_config *sandbox, struct error *err)
{
    if (sandbox->flags & MRW_NO_NETWORK)
        flags |= FILTER_NO_NETWORK;
    const struct sock_fprog *program = &seccomp_programs[flags];
    unsigned long listen =
        flags & (FILTER_METADATA | FILTER_RENAME) ? SECCOMP_FILTER_FLAG_NEW_LISTENER : 0;
    unsigned long wait = listen ? WAIT_KILLABLE_RECV : 0;
    long result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, listen | wait, program);
    if (result < 0 && errno == EINVAL && wait)
        result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, listen, program);
    if (result < 0 && errno == EBUSY)
        return fail_unavailable_errno(err, "another sandbox already supervises this process");
    return result < 0 ? fail_unavailable_errno(err, "cannot install a seccomp filter")
                      : (int)result;
}
