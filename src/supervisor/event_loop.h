/* The supervisor of a native sandbox instance. Linux only. */
#pragma once

#include "base/error.h"

/* Runs until the instance is idle. Standard input is the listening socket of a new instance, or a
 * connection on which the daemon passes a killed supervisor's descriptors. */
int supervise_instance(const char *state_dir, struct error *err);
