/* Creates an instance's namespaces. The supervisor stays outside them, where it sees the disk as
 * the user does, and workers enter them.
 *
 * Three file systems are stacked on "/": the copy of the host's tree; the hidden directory, a tmpfs
 * for mounts that commands must not see; and the root directory. That is a tmpfs on which the
 * host's top-level entries are mounted read-only or, if everything is allowed, the host's tree. */
#pragma once

#include "base/error.h"

/* Each is stored in fd_store.h, except `host_root`. */
struct instance_fds {
    int user_namespace; /* -1 for a supervisor with CAP_SYS_ADMIN, unless it is nested */
    int mount_namespace, root, hidden_directory, mount_info;
    int host_root;
};

struct namespace_request {
    bool allows_all;
    /* The outer instance of a nested one. Each may be -1. */
    int outer_mount_namespace, outer_user_namespace;
};

int namespaces_create(const struct namespace_request *request, struct error *err);
/* Finds the descriptors of namespaces_create(), which a previous supervisor may have called. */
int namespaces_get_fds(struct instance_fds *fds, struct error *err);
/* In a worker: enters the namespace `fd`, unless that is -1. */
int namespace_enter(int fd, struct error *err);
/* Makes the directory `fd` the root and the cwd of this process. Returns 0, or -1 with errno. */
int change_root(int fd);
