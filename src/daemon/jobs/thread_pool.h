/* The worker threads, one per running job. An idle thread waits briefly for another job before it
 * exits, because creating a thread takes longer than most jobs. */
#pragma once

#include <uv.h>

#include "daemon/jobs/scheduler.h"

/* `finished_signal` is sent whenever a job finishes. Returns a libuv status. */
int thread_pool_init(uv_async_t *finished_signal);
/* Calls `job->run` on a worker thread. Returns false if no thread can be created. */
bool thread_pool_start_job(struct async_job *job);
/* Returns the jobs that have finished since the last call, linked by `pool_next`. */
struct async_job *thread_pool_take_finished(void);
