/* Schedules blocking work on worker threads. libuv's pool is unsuitable, because four calls that
 * hang on an unresponsive mount would exhaust it. Here a stalled job does not delay other
 * workspaces, and each workspace has a thread limit. Call these functions on the event loop. */
#pragma once

#include <stdint.h>
#include <sys/queue.h>

#include "base/error.h"

/* Each class has its own queue and thread limit. */
enum job_class {
    JOB_STORE, /* reads only the store */
    JOB_READ,  /* may read a workspace's directories */
    JOB_EDIT,  /* modifies a workspace; serialized per key, in submission order */
    JOB_CLASS_COUNT,
};

enum job_state {
    JOB_IDLE,
    JOB_WAITING,
    JOB_RUNNING,
};

/* Embedded in the caller's struct. It must stay valid until `on_done`. */
struct async_job {
    enum job_class class;
    uint64_t key;        /* store_compute_key() of the workspace */
    size_t memory_bytes; /* optional estimate of its memory usage */

    /* Runs on a worker thread. Returns 0, or -1 with `err` set. */
    int (*run)(struct async_job *job, struct error *err);
    /* Optional. Called on the event loop before `run`. */
    void (*on_start)(struct async_job *job);
    /* Called on the event loop; may free or resubmit `job`. `err` is nullptr if `run` succeeded. */
    void (*on_done)(struct async_job *job, const struct error *err);
    /* Optional. Called on the event loop, once, when `deadline` expires; may cancel `job`. */
    void (*on_timeout)(struct async_job *job);

    /* Zero-initialized, and read-only outside the scheduler. */
    TAILQ_ENTRY(async_job) link;
    struct async_job *pool_next;
    enum job_state state;
    uint64_t deadline, started_at;
    struct error *error; /* nullptr if `run` succeeded or the error could not be copied */
    bool failed, timed_out;
    bool file_changed; /* see scheduler_defer_file_check() */
};

/* `on_progress` is called after jobs finish or time out. Returns a libuv status. */
int scheduler_init(void (*on_progress)(void));
/* A resubmitted job keeps its original deadline. */
void scheduler_submit_job(struct async_job *job);
/* Dequeues `job` without calling `on_done`. Returns false unless its state was JOB_WAITING. */
bool scheduler_cancel_job(struct async_job *job);

/* Call it when the file of workspace `key` changes. If an edit of that workspace is running, which
 * is the likely cause, sets its `file_changed` for `on_done` to check, and returns true. */
bool scheduler_defer_file_check(uint64_t key);
unsigned scheduler_count_running(enum job_class class, bool include_timed_out);
