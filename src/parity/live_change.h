/* Applies the steps of a live change, and records what mrw reported about the running command. */
#pragma once

#include "parity/fixture.h"
#include "parity/worker_process.h"

struct change_outcome {
    bool is_on_disk;    /* a directory changed, which a provider applies asynchronously */
    bool names_command; /* the output of a mutation contained the worker's pid */
    bool is_incomplete; /* a mutation failed with revocation-incomplete */
};

/* `worker` is not running for the fence. Any other failure of a mutation is an error. */
int live_change_apply(const struct scenario *change, const struct fixture *fixture,
                      const struct worker_process *worker, struct change_outcome *outcome,
                      struct error *err);
