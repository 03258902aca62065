/* The native provider: a mount namespace, Landlock and seccomp. */
#pragma once

#include "sandbox/provider.h"

extern const struct provider provider_native;

/* Whether a launch from this process would let a rename or link cross between two roots. */
bool native_intercepts_renames(void);
