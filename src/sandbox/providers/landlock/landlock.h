/* The landlock provider, for machines without user namespaces. */
#pragma once

#include "sandbox/provider.h"

extern const struct provider provider_landlock;
