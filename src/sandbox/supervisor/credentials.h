/* Switches to the credentials of a calling thread. Under root, a command may change its uid or drop
 * capabilities, and the supervisor must not restore them. For other users the credentials cannot
 * differ, and no system call is made. Functions return 0, or -1 with errno. */
#pragma once

#include <sys/types.h>

#include "sandbox/linux/capabilities.h"

constexpr int GROUPS_MAX = 1024;

/* The credentials that determine file access. */
struct credentials {
    uid_t uid;
    gid_t gid;
    gid_t groups[GROUPS_MAX];
    size_t group_count;
    struct capabilities capabilities;
};

/* Drops the capabilities that a supervisor does not need, and stores its credentials in `own`. */
int credentials_init(struct credentials *own);
int credentials_read_caller(pid_t caller, const struct credentials *own,
                            struct credentials *credentials);
/* Changes the calling thread's credentials from `from` to `to`. */
int credentials_switch(const struct credentials *from, const struct credentials *to);
