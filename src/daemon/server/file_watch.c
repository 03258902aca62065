/* Changed names are collected into a batch, and a job checks them and the root. The event loop
 * therefore never blocks on disk I/O, and no event is sent for a missing or redirected root.
 * Renaming an ancestor of the root causes no event, so even an empty batch is checked every second.
 * Events that exceed the batch size or find unsent output are replaced by one overflow event. */
#include "daemon/server/file_watch.h"

#include <string.h>

#include "base/os.h"
#include "base/path.h"
#include "base/utf8.h"
#include "context/codec/context_json.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/methods/params.h"
#include "daemon/server/events.h"
#include "daemon/server/watch_batch.h"
#include "protocol/record_json.h"

constexpr int WATCHES_MAX = 128;
constexpr int DEBOUNCE_MS = 5;
constexpr int RECHECK_MS = 1000;
constexpr int IDENTITY_SIZE = 48;

struct file_watch {
    struct listener listener; /* first, so that the pointers are interconvertible */
    long id;
    int ref_count; /* one for each open handle, and one for a submitted job */
    uv_fs_event_t fs_event;
    uv_timer_t timer;
    struct watch_batch next_batch;

    /* Constant, so the worker thread may read them. `config` has only the watched root. */
    struct config *config;
    const char *path, *identity;

    struct async_job job;
    struct watch_batch job_batch; /* owned by the worker thread while `job` runs */
};

static int watch_count;

static void on_fs_event(uv_fs_event_t *handle, const char *name, int events, int status);
static void schedule_batch(struct file_watch *watch);

/* Opens the directory `path`, and writes its device and inode numbers to `identity`. */
[[nodiscard]] static int open_directory(const char *path, char identity[IDENTITY_SIZE],
                                        struct error *err)
{
    struct stat status;
    AUTO_CLOSE int fd = os_open_nofollow(path, OS_OPEN_DIRECTORY, 0);
    if (fd < 0 || fstat(fd, &status) < 0)
        return fail_errno(err, "cannot watch %s", path);
    snprintf(identity, IDENTITY_SIZE, "%jx:%jx", (uintmax_t)status.st_dev,
             (uintmax_t)status.st_ino);
    return take_fd(&fd);
}

static struct resolved_path get_watched_root(const struct config *config)
{
    const struct record_list *roots = &config->lists[MRW_KIND_ROOT];
    const struct record *record = roots->count > 0 ? roots->items : nullptr;
    return (struct resolved_path){record, .root = record ? record->recorded_path : config->primary};
}

static struct file_watch *get_job_watch(struct async_job *job)
{
    return (struct file_watch *)((char *)job - offsetof(struct file_watch, job));
}

static int run_batch(struct async_job *job, struct error *err)
{
    struct file_watch *watch = get_job_watch(job);
    struct resolved_path root = get_watched_root(watch->config);
    char identity[IDENTITY_SIZE];

    if (route_check_available(watch->config, &root, err) < 0)
        return -1;
    AUTO_CLOSE int fd = open_directory(watch->path, identity, err);
    if (fd < 0)
        return -1;
    if (strcmp(identity, watch->identity) != 0)
        return fail(err, MRW_E_MISSING, "another directory has replaced %s", watch->path);
    watch_batch_resolve_events(&watch->job_batch, fd, path_get_name(watch->path));
    return 0;
}

static void unref_watch(struct file_watch *watch)
{
    if (--watch->ref_count > 0)
        return;
    buffer_clear(&watch->next_batch.entries);
    buffer_clear(&watch->job_batch.entries);
    config_free(watch->config);
    free(watch);
}

static void on_handle_closed(uv_handle_t *handle)
{
    unref_watch(handle->data);
}

static void destroy_watch(void *listener)
{
    struct file_watch *watch = listener;

    watch_count--;
    if (scheduler_cancel_job(&watch->job))
        watch->ref_count--;
    uv_close((uv_handle_t *)&watch->fs_event, on_handle_closed);
    uv_close((uv_handle_t *)&watch->timer, on_handle_closed);
}

static void end_watch(struct file_watch *watch, const struct error *reason)
{
    AUTO_JSON cJSON *params = cJSON_CreateObject();
    bool ok = json_put(params, "error", error_to_json(reason)) &&
              json_put_integer(params, "watch", watch->id);
    listener_send_notification(&watch->listener, "files.ended", ok ? params : nullptr);
    listener_remove(&watch->listener);
}

static void on_config_change(struct listener *listener, const struct config *config,
                             bool grants_changed)
{
    struct file_watch *watch = (struct file_watch *)listener;
    struct error err;

    if (!config)
        fail(&err, MRW_E_STORAGE_UNAVAILABLE, "the workspace's records are unavailable");
    else if (!grants_changed ||
             route_check_listed(config, get_watched_root(watch->config).root, &err) == 0)
        return;
    end_watch(watch, &err);
}

static void send_event(struct file_watch *watch, const mrw_event *event)
{
    if (watch->listener.connection->output.length > 0) {
        watch->next_batch.overflowed = true;
        return;
    }
    AUTO_JSON cJSON *params = event_to_json(watch->path, event);
    bool ok = json_put_integer(params, "watch", watch->id);
    listener_send_notification(&watch->listener, "files.event", ok ? params : nullptr);
}

static int restart_fs_event(struct file_watch *watch, struct error *err)
{
    uv_fs_event_stop(&watch->fs_event);
    int status = uv_fs_event_start(&watch->fs_event, on_fs_event, watch->path, 0);
    if (status == UV_ENOSPC)
        return fail(err, MRW_E_TOO_LARGE, "the system's limit on file watches is reached");
    errno = -status;
    return status == 0 ? 0 : fail_errno(err, "cannot watch %s", watch->path);
}

static void on_batch_done(struct async_job *job, const struct error *failure)
{
    struct file_watch *watch = get_job_watch(job);
    struct error err;
    mrw_event event;

    if (uv_is_closing((uv_handle_t *)&watch->timer)) {
        /* The watch was destroyed while the job ran, so the batch is discarded. */
    } else if (failure || (watch->job_batch.needs_restart && restart_fs_event(watch, &err) < 0)) {
        end_watch(watch, failure ? failure : &err);
    } else {
        for (size_t offset = 0; watch_batch_read_event(&watch->job_batch, &offset, &event);)
            send_event(watch, &event);
        if (watch->job_batch.overflowed)
            send_event(watch, &(mrw_event){MRW_EVENT_OVERFLOW, ""});
        buffer_clear(&watch->job_batch.entries);
        schedule_batch(watch);
    }
    unref_watch(watch);
}

static void submit_batch(uv_timer_t *timer)
{
    struct file_watch *watch = timer->data;

    watch->job_batch = watch->next_batch;
    watch->next_batch = (struct watch_batch){};
    watch->ref_count++;
    watch->job = (struct async_job){JOB_READ, watch->listener.key, .run = run_batch,
                                    .on_done = on_batch_done};
    scheduler_submit_job(&watch->job);
}

/* Starts the timer for the next batch, unless it already expires earlier. */
static void schedule_batch(struct file_watch *watch)
{
    bool has_events = watch->next_batch.entries.length > 0 || watch->next_batch.overflowed;
    bool can_send = watch->listener.connection->output.length == 0;
    uint64_t delay = has_events && can_send ? DEBOUNCE_MS : RECHECK_MS;

    if (watch->job.state == JOB_IDLE &&
        (!uv_is_active((uv_handle_t *)&watch->timer) || uv_timer_get_due_in(&watch->timer) > delay))
        uv_timer_start(&watch->timer, submit_batch, delay, 0);
}

static void on_fs_event(uv_fs_event_t *handle, const char *name, int events, int status)
{
    struct file_watch *watch = handle->data;

    if (status < 0 || !name)
        watch->next_batch.overflowed = true;
    else if (!strchr(name, '/'))
        watch_batch_add_name(&watch->next_batch, name, !(events & UV_CHANGE));
    schedule_batch(watch);
}

/* The result has the extra key "identity", which start_watch() removes. */
static cJSON *prepare_watch(const struct config *config, const cJSON *params, struct error *err)
{
    struct resolved_path target;
    char identity[IDENTITY_SIZE];

    if (params_resolve_path(config, params, &target, err) < 0)
        return nullptr;
    AUTO_CLOSE int fd = open_directory(target.path, identity, err);
    if (fd < 0)
        return nullptr;
    if (!utf8_is_valid(target.path, strlen(target.path)))
        return fail_null(err, MRW_E_UNSUPPORTED_PATH, "%s is not UTF-8", target.path);

    AUTO_JSON cJSON *result = cJSON_CreateObject();
    bool ok = json_put_string(result, "path", target.path) &&
              json_put_string(result, "root", target.root) &&
              json_put_string(result, "identity", identity);
    return ok ? TAKE(result) : fail_memory_null(err);
}

/* Copies the watched root, because `config` may be freed while the worker thread runs. */
static struct file_watch *create_watch(const struct config *config, const cJSON *prepared)
{
    static long last_id;
    AUTO_CONFIG struct config *copy = config_new(config->primary, &(struct user_dirs){});
    AUTO_FREE struct file_watch *watch = calloc(1, sizeof(*watch));
    if (!copy || !watch)
        return nullptr;

    const struct record_list *roots = &config->lists[MRW_KIND_ROOT];
    for (size_t i = 0; i < roots->count; i++)
        if (!roots->items[i].validation_error &&
            strcmp(roots->items[i].recorded_path, json_get_string(prepared, "root")) == 0)
            config_append_record(copy, MRW_KIND_ROOT, &roots->items[i]);
    watch->path = arena_copy(&copy->arena, json_get_string(prepared, "path"));
    watch->identity = arena_copy(&copy->arena, json_get_string(prepared, "identity"));
    if (copy->arena.failed)
        return nullptr;

    watch->config = TAKE(copy);
    watch->listener.on_change = on_config_change;
    watch->listener.destroy = destroy_watch;
    watch->listener.memory_bytes = 2 * WATCH_BATCH_BYTES_MAX + sizeof(*watch) + PATH_MAX;
    watch->id = ++last_id;
    uv_fs_event_init(uv_default_loop(), &watch->fs_event);
    uv_timer_init(uv_default_loop(), &watch->timer);
    watch->fs_event.data = watch->timer.data = watch;
    watch->ref_count = 2;
    watch_count++;
    return TAKE(watch);
}

static int start_watch(struct connection *connection, const struct config *config, const cJSON *,
                       cJSON *result, struct error *err)
{
    if (watch_count >= WATCHES_MAX)
        return fail(err, MRW_E_TOO_LARGE, "the daemon supports at most %d watches", WATCHES_MAX);
    struct file_watch *watch = create_watch(config, result);
    if (!watch)
        return fail_memory(err);

    cJSON_DeleteItemFromObjectCaseSensitive(result, "identity");
    bool ok = json_put_integer(result, "watch", watch->id);
    if ((ok ? restart_fs_event(watch, err) : fail_memory(err)) < 0) {
        destroy_watch(watch);
        return -1;
    }
    if (listener_attach(&watch->listener, connection, config, err) < 0)
        return -1;
    schedule_batch(watch);
    return 0;
}

static int stop_watch(struct connection *connection, const struct config *, const cJSON *params,
                      cJSON *, struct error *err)
{
    long id = 0;
    if (params_read_integer(params, "watch", &id, err) < 0)
        return -1;
    for (auto item = LIST_FIRST(&connection->listeners); item; item = LIST_NEXT(item, link)) {
        if (item->destroy == destroy_watch && ((struct file_watch *)item)->id == id) {
            listener_remove(item);
            return 0;
        }
    }
    return fail(err, MRW_E_NOT_FOUND, "this connection has no watch %ld", id);
}

const struct method file_watch_methods[] = {
    {"files.watch", "root path", METHOD_REVOCABLE, .run = prepare_watch, .finish = start_watch},
    {"files.unwatch", "watch", METHOD_GLOBAL, .finish = stop_watch},
    {},
};
