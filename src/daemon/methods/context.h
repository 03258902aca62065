/* The methods for topology, instructions, routing, browsing, import and export. */
#pragma once

#include "daemon/methods/method.h"

extern const struct method context_methods[];
