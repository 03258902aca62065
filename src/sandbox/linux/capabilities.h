/* The capabilities of the calling thread. No function allocates. Linux only. */
#pragma once

#include <linux/capability.h>
#include <stdint.h>

#include "sandbox/sandbox.h"

#define CAPABILITY(name) (UINT64_C(1) << (name))

/* The capabilities of root in a sandbox. Among those omitted, CAP_DAC_READ_SEARCH opens files by
 * handle on any mount, CAP_MKNOD creates disk devices, and CAP_SYS_ADMIN removes mounts. */
constexpr uint64_t RETAINED_CAPABILITIES =
    CAPABILITY(CAP_CHOWN) | CAPABILITY(CAP_DAC_OVERRIDE) | CAPABILITY(CAP_FOWNER) |
    CAPABILITY(CAP_FSETID) | CAPABILITY(CAP_KILL) | CAPABILITY(CAP_SETGID) |
    CAPABILITY(CAP_SETUID) | CAPABILITY(CAP_NET_BIND_SERVICE) | CAPABILITY(CAP_NET_RAW);

struct capabilities {
    uint64_t effective, permitted;
};

/* These return 0, or -1 with errno. Setting also clears the inheritable and ambient sets. */
int capabilities_get(struct capabilities *capabilities);
int capabilities_set(struct capabilities capabilities);
bool has_capability(int capability);

/* Sets no_new_privs, and drops all capabilities except, for root, RETAINED_CAPABILITIES. */
[[nodiscard]] int drop_privileges(struct error *err);
/* The same for an ordinary user in a user namespace, but until the exec it keeps one capability
 * that has no effect there. A process without it cannot trace this one, or the parent of a vfork().
 */
[[nodiscard]] int drop_privileges_at_exec(struct error *err);
