/* The cwd and inherited descriptors refer to the mounts that existed when they were opened. No
 * function allocates. */
#pragma once

#include <limits.h>

#include "sandbox/sandbox.h"

struct saved_cwd {
    char path[PATH_MAX];
    int fd; /* if it is deleted or inaccessible by path: the cwd on a read-only mount; else -1 */
};

/* Call these before and after entering the instance. */
int cwd_save(const struct grants *grants, struct saved_cwd *cwd, struct error *err);
int cwd_restore(const struct saved_cwd *cwd, struct error *err);
void cwd_clear(struct saved_cwd *cwd);

struct inherited_fds {
    const struct grants *grants;
    bool only_stdio; /* the command inherits no other descriptor */
    bool is_nested;  /* the descriptors may be on an outer instance's writable mounts */
    int ruleset;     /* from ruleset_create_for_launch(), or -1 */
};

/* Reopens each descriptor that would bypass the instance's mounts: directories, and read-only files
 * that Landlock would let the command reopen for writing. Adds the writable files in the grants to
 * the ruleset, so that /dev/fd/N can be opened. */
int reopen_inherited_fds(const struct inherited_fds *fds, struct error *err);
