/* The paths outside the grants that a mount provider mounts over. Results are canonical. */
#pragma once

#include "sandbox/sandbox.h"

/* Appends each existing well-known socket whose server executes commands for its clients, unless
 * `grants` allows it. These are masked if Landlock cannot deny the connection. */
int list_denied_sockets(const struct grants *grants, struct string_list *paths, struct error *err);
/* Unless the uid is 0, appends the root-owned files of ssh's configuration. In a user namespace ssh
 * rejects their unmapped owner, so each is replaced by a user-owned copy. */
int list_root_owned_ssh_files(const struct grants *grants, struct string_list *paths,
                              struct error *err);
