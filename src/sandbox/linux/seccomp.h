/* The seccomp filters, which generate/seccomp_programs.c compiles at build time. Linux only. */
#pragma once

#include <linux/filter.h>

#include "sandbox/sandbox.h"

/* Every filter denies terminal input injection and user namespaces. These flags add rules. */
constexpr int FILTER_NO_NETWORK = 1 << 0;
constexpr int FILTER_METADATA = 1 << 1; /* forwards metadata changes to a supervisor */
constexpr int FILTER_TRUNCATE = 1 << 2; /* with FILTER_METADATA: also forwards truncation */
constexpr int FILTER_NESTED = 1 << 3;   /* the command shares the supervisor of an outer run */
constexpr int FILTER_INSTANCE = 1 << 4; /* allows joining a nested instance, and denies mounts */
constexpr int FILTER_RENAME = 1 << 5;   /* with FILTER_INSTANCE: forwards renames and links */
constexpr int FILTER_COMBINATIONS = 1 << 6;

/* Indexed by FILTER_ flags. */
extern const struct sock_fprog seccomp_programs[FILTER_COMBINATIONS];

/* Installs the filter for `flags` and the sandbox's MRW_NO_NETWORK on the calling thread, without
 * allocating. Needs no_new_privs. If it forwards calls, returns the listener descriptor. */
[[nodiscard]] int install_seccomp_filter(unsigned flags, const struct sandbox_config *sandbox,
                                         struct error *err);
