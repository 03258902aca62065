/* Transfers jobs between the event loop and the worker threads: see thread_pool.h. */
#include "daemon/jobs/thread_pool.h"

#include <pthread.h>

constexpr int IDLE_TIMEOUT_NS = 1000 * 1000 * 1000;
constexpr int STACK_BYTES = 1 << 20;

static struct {
    uv_async_t *finished_signal;
    pthread_attr_t attributes;
    uv_cond_t has_pending;
    uv_mutex_t mutex; /* protects the following fields */
    struct async_job *pending, *finished;
    unsigned idle_count; /* the number of waiting threads minus the number of pending jobs */
} pool;

static void run_job(struct async_job *job)
{
    struct error err;

    job->failed = job->run(job, &err) < 0;
    job->error = job->failed ? malloc(sizeof(err)) : nullptr;
    if (job->error)
        *job->error = err;

    uv_mutex_lock(&pool.mutex);
    job->pool_next = pool.finished;
    pool.finished = job;
    pool.idle_count++;
    uv_mutex_unlock(&pool.mutex);
    uv_async_send(pool.finished_signal);
}

/* Returns nullptr after IDLE_TIMEOUT_NS without a pending job. */
static struct async_job *wait_for_job(void)
{
    uv_mutex_lock(&pool.mutex);
    while (!pool.pending && uv_cond_timedwait(&pool.has_pending, &pool.mutex, IDLE_TIMEOUT_NS) == 0)
        continue;
    struct async_job *job = pool.pending;
    if (job)
        pool.pending = job->pool_next;
    else
        pool.idle_count--;
    uv_mutex_unlock(&pool.mutex);
    return job;
}

static void *run_worker(void *first_job)
{
    for (struct async_job *job = first_job; job; job = wait_for_job())
        run_job(job);
    return nullptr;
}

int thread_pool_init(uv_async_t *finished_signal)
{
    pool.finished_signal = finished_signal;
    if (pthread_attr_init(&pool.attributes) != 0)
        return UV_ENOMEM;
    pthread_attr_setstacksize(&pool.attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&pool.attributes, PTHREAD_CREATE_DETACHED);

    int status = uv_mutex_init(&pool.mutex);
    return status < 0 ? status : uv_cond_init(&pool.has_pending);
}

bool thread_pool_start_job(struct async_job *job)
{
    uv_mutex_lock(&pool.mutex);
    bool has_idle_thread = pool.idle_count > 0;
    if (has_idle_thread) {
        pool.idle_count--;
        job->pool_next = pool.pending;
        pool.pending = job;
    }
    uv_mutex_unlock(&pool.mutex);

    if (has_idle_thread)
        uv_cond_signal(&pool.has_pending);
    return has_idle_thread ||
           pthread_create(&(pthread_t){}, &pool.attributes, run_worker, job) == 0;
}

struct async_job *thread_pool_take_finished(void)
{
    uv_mutex_lock(&pool.mutex);
    struct async_job *finished = TAKE(pool.finished);
    uv_mutex_unlock(&pool.mutex);
    return finished;
}
