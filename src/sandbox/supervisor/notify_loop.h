/* The supervisor's event loop. Linux only. */
#pragma once

#include "policy/policy.h"

struct supervisor_params {
    const struct policy *policy;
    int control_fd;
};

/* Serves the listeners received on `control_fd`, until it is closed and their processes exit. */
void supervisor_serve(const struct supervisor_params *params);
