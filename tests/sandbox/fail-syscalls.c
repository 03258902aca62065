/* fail-syscalls CALL=ERRNO... -- COMMAND...
 *
 * Runs COMMAND under a seccomp filter that fails each CALL with ERRNO, like a container's profile.
 * With ERRNO 0, CALL is a successful no-op. The argument `listener` installs a seccomp notification
 * listener. */
#include <fcntl.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"

static int parse_errno_name(const char *name)
{
    for (int number = 1; number < 256; number++)
        if (strerrorname_np(number) && strcmp(strerrorname_np(number), name) == 0)
            return number;
    return strcmp(name, "0") == 0 ? 0 : -1;
}

static int add_rule(scmp_filter_ctx filter, char *argument)
{
    if (strcmp(argument, "listener") == 0)
        return seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(acct), 0);
    const char *call = strsep(&argument, "=");
    int number = argument ? parse_errno_name(argument) : -1;
    return number >= 0 ? seccomp_rule_add(filter, SCMP_ACT_ERRNO(number),
                                          seccomp_syscall_resolve_name(call), 0)
                       : -EINVAL;
}

int main(int argc, char *argv[])
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int index = 1;
    for (; index < argc && strcmp(argv[index], "--") != 0; index++) {
        if (add_rule(filter, argv[index]) < 0) {
            fprintf(stderr, "fail-syscalls: cannot add a seccomp rule for %s\n", argv[index]);
            return 2;
        }
    }
    if (index + 1 >= argc || seccomp_load(filter) < 0) {
        fprintf(stderr, "usage: fail-syscalls CALL=ERRNO... -- COMMAND...\n");
        return 2;
    }
    int listener = seccomp_notify_fd(filter);
    if (listener >= 0)
        fcntl(listener, F_SETFD, 0);
    execvp(argv[index + 1], &argv[index + 1]);
    perror(argv[index + 1]);
    return 2;
}
