/* The kernel refuses a rename or link between two mounts, and each writable directory is a mount.
 * The supervisor performs such a call on the host's mounts instead. It resolves each operand as the
 * caller does, and requires both the caller's mounts and the fence to allow it.
 *
 * Every other call is continued, which is safe even if the caller then changes its arguments: the
 * kernel applies the caller's own mounts and Landlock domain. */
#pragma once

#include "sandbox/supervisor/notification.h"
#include "supervisor/instance/instance.h"

/* If it performs the OP_RENAME or OP_LINK, it sets `instance->shared->call_errno`. */
void emulate_entry_call(struct instance *instance, int listener, const struct seccomp_notif *call,
                        const struct argument_layout *layout, const uint64_t arguments[]);
/* The supervisor would bypass a Landlock domain that `caller` adds, so this permanently excludes
 * the caller's process and its future children. */
void exclude_from_emulation(struct instance *instance, pid_t caller);
