/* Job queues and their concurrency limits: see scheduler.h. */
#include "daemon/jobs/scheduler.h"

#include "daemon/jobs/thread_pool.h"

/* Limits per class. Few jobs are active at once, because each may allocate a large result. */
constexpr int ACTIVE_MAX = 3;
constexpr int RUNNING_MAX = 32;
constexpr int PER_KEY_MAX = ACTIVE_MAX - 1; /* reserves a thread for other workspaces */

/* The memory of a running job cannot be reclaimed, so large jobs share a budget. */
constexpr int LARGE_JOB_BYTES = 32 * 1024;
constexpr int RUNNING_BYTES_MAX = 2 << 20;

constexpr int STALL_MS = 200; /* after this, a running job no longer counts as active */
constexpr int TICK_MS = 100;
constexpr int TIMEOUT_MS = 15000;

static struct job_queue {
    TAILQ_HEAD(job_list, async_job) waiting, running;
} queues[JOB_CLASS_COUNT];

static size_t running_bytes; /* the sum of get_budgeted_bytes() over the running jobs */
static uv_async_t finished_signal;
static uv_timer_t tick_timer;
static void (*progress_callback)(void);
static struct error memory_error;

static size_t get_budgeted_bytes(const struct async_job *job)
{
    return job->memory_bytes < LARGE_JOB_BYTES ? 0 : job->memory_bytes;
}

static bool has_capacity(const struct job_queue *queue)
{
    unsigned running_count = 0, active_count = 0;

    for (auto job = TAILQ_FIRST(&queue->running); job; job = TAILQ_NEXT(job, link)) {
        running_count++;
        active_count += uv_now(tick_timer.loop) - job->started_at < STALL_MS;
    }
    return running_count < RUNNING_MAX && active_count < ACTIVE_MAX;
}

static bool can_start(const struct async_job *job)
{
    size_t bytes = get_budgeted_bytes(job), same_key_count = 0;

    for (auto other = TAILQ_FIRST(&queues[job->class].running); other;
         other = TAILQ_NEXT(other, link))
        same_key_count += other->key == job->key;
    return same_key_count < (job->class == JOB_EDIT ? 1 : PER_KEY_MAX) &&
           (bytes == 0 || running_bytes == 0 || running_bytes + bytes <= RUNNING_BYTES_MAX);
}

/* If no thread can be created, the job stays queued until the next tick. */
static void start_waiting_jobs(struct job_queue *queue)
{
    for (struct async_job *job = TAILQ_FIRST(&queue->waiting), *next; job && has_capacity(queue);
         job = next) {
        next = TAILQ_NEXT(job, link);
        if (!can_start(job))
            continue;
        if (job->on_start)
            job->on_start(job);
        if (!thread_pool_start_job(job))
            return;

        TAILQ_REMOVE(&queue->waiting, job, link);
        TAILQ_INSERT_HEAD(&queue->running, job, link);
        job->state = JOB_RUNNING;
        job->started_at = uv_now(tick_timer.loop);
        running_bytes += get_budgeted_bytes(job);
    }
}

static void advance_queues(void)
{
    bool is_idle = true;

    for (struct job_queue *queue = queues; queue < queues + JOB_CLASS_COUNT; queue++) {
        start_waiting_jobs(queue);
        is_idle = is_idle && TAILQ_EMPTY(&queue->waiting) && TAILQ_EMPTY(&queue->running);
    }
    if (is_idle)
        uv_timer_stop(&tick_timer);
    progress_callback();
}

static void complete_finished_jobs(uv_async_t *)
{
    for (struct async_job *job = thread_pool_take_finished(), *next; job; job = next) {
        AUTO_FREE struct error *err = job->error;
        next = job->pool_next;
        TAILQ_REMOVE(&queues[job->class].running, job, link);
        job->state = JOB_IDLE;
        running_bytes -= get_budgeted_bytes(job);
        job->on_done(job, job->failed && !err ? &memory_error : err);
    }
    advance_queues();
}

static struct async_job *find_expired_job(struct job_list *list)
{
    struct async_job *job = TAILQ_FIRST(list);
    while (job && (job->timed_out || job->deadline > uv_now(tick_timer.loop)))
        job = TAILQ_NEXT(job, link);
    return job;
}

static void check_timeouts(uv_timer_t *)
{
    /* A callback may modify either list, so each search restarts at the head. */
    for (struct job_queue *queue = queues; queue < queues + JOB_CLASS_COUNT; queue++) {
        for (struct async_job *job; (job = find_expired_job(&queue->running)) ||
                                    (job = find_expired_job(&queue->waiting));) {
            job->timed_out = true;
            if (job->on_timeout)
                job->on_timeout(job);
        }
    }
    advance_queues();
}

int scheduler_init(void (*on_progress)(void))
{
    progress_callback = on_progress;
    fail_memory(&memory_error);
    for (int class = 0; class < JOB_CLASS_COUNT; class++) {
        TAILQ_INIT(&queues[class].waiting);
        TAILQ_INIT(&queues[class].running);
    }
    uv_timer_init(uv_default_loop(), &tick_timer);
    int status = uv_async_init(uv_default_loop(), &finished_signal, complete_finished_jobs);
    return status < 0 ? status : thread_pool_init(&finished_signal);
}

void scheduler_submit_job(struct async_job *job)
{
    if (!job->deadline)
        job->deadline = uv_now(tick_timer.loop) + TIMEOUT_MS;
    job->state = JOB_WAITING;
    TAILQ_INSERT_TAIL(&queues[job->class].waiting, job, link);
    if (!uv_is_active((uv_handle_t *)&tick_timer))
        uv_timer_start(&tick_timer, check_timeouts, TICK_MS, TICK_MS);
    start_waiting_jobs(&queues[job->class]);
}

bool scheduler_cancel_job(struct async_job *job)
{
    if (job->state != JOB_WAITING)
        return false;
    TAILQ_REMOVE(&queues[job->class].waiting, job, link);
    job->state = JOB_IDLE;
    return true;
}

bool scheduler_defer_file_check(uint64_t key)
{
    struct async_job *job = TAILQ_FIRST(&queues[JOB_EDIT].running);
    while (job && job->key != key)
        job = TAILQ_NEXT(job, link);
    if (job)
        job->file_changed = true;
    return job != nullptr;
}

unsigned scheduler_count_running(enum job_class class, bool include_timed_out)
{
    unsigned count = 0;

    for (auto job = TAILQ_FIRST(&queues[class].running); job; job = TAILQ_NEXT(job, link))
        count += include_timed_out || !job->timed_out;
    return count;
}
