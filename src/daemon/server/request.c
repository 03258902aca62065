/* A request completes synchronously if its workspace is cached and its method has no `run` or
 * `edit`. Otherwise one job resolves the primary, unless it is canonical, and one runs the method.
 */
#include "daemon/server/request.h"

#include "base/path.h"
#include "config/path_rules.h"
#include "config/update.h"
#include "config/validate.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/methods/params.h"
#include "daemon/server/enforcement.h"
#include "daemon/server/events.h"
#include "daemon/server/jsonrpc.h"
#include "daemon/server/method_table.h"
#include "daemon/server/write_proof.h"
#include "daemon/store/foreign_denies.h"
#include "daemon/store/history.h"
#include "daemon/store/store_writer.h"
#include "protocol/socket.h"
#include "protocol/unreached.h"

struct pending_request {
    struct async_job job;          /* first, so that the pointers are interconvertible */
    struct connection *connection; /* nullptr once no client waits for the response */
    struct jsonrpc_request message;
    const struct method *method;
    struct workspace_lookup lookup;
    char *resolved_primary;
    cJSON *report;  /* of the enforcement steps; nullptr before the first */
    bool is_stored; /* an edit has been saved, so the request cannot be retried safely */

    /* The state of the current job. */
    uint64_t cache_generation;
    struct cache_entry *entry;  /* an owned reference */
    struct cache_entry *loaded; /* owned references to the entries that the job has created */
    cJSON *result;
    struct enforcement *enforcement;
    bool grants_changed, foreign_denies_changed;
};

static void submit_method_job(struct pending_request *request);

static void clear_job_state(struct pending_request *request)
{
    enforcement_free(TAKE(request->enforcement));
    for (struct cache_entry *next; request->loaded; request->loaded = next) {
        next = request->loaded->next_loaded;
        cache_entry_unref(request->loaded);
    }
    cache_entry_unref(TAKE(request->entry));
    cJSON_Delete(TAKE(request->result));
}

static void clear_request(struct pending_request *request)
{
    clear_job_state(request);
    cJSON_Delete(request->message.json);
    cJSON_Delete(request->report);
    free(request->resolved_primary);
}

/* Unlinks `request` from its connection. Frees it if `is_done`, or if its job can be cancelled;
 * otherwise the job's `on_done` does. */
static void detach_request(struct pending_request *request, bool is_done)
{
    struct connection *connection = TAKE(request->connection);
    if (connection) {
        connection->request = nullptr;
        connection->attached_bytes -= request->job.memory_bytes;
    }
    if (is_done || scheduler_cancel_job(&request->job)) {
        clear_request(request);
        free(request);
    }
}

/* Calls the method's `finish` and appends the successful response. */
static int append_result(struct pending_request *request, struct error *err)
{
    struct connection *connection = request->connection;
    const struct cache_entry *entry = request->entry;
    const struct method *method = request->method;

    if (entry && method->flags & METHOD_RECORDS) {
        if (connection->ignores_foreign_denies && config_overlaps_foreign_deny(entry->config)) {
            fail(err, MRW_E_DAEMON_UNAVAILABLE,
                 "another workspace protects a path in %s, and the client's protocol version "
                 "cannot enforce the protection",
                 entry->config->primary);
            return hint(err, "restart or upgrade the client program");
        }
        events_track_client_cache(connection, entry->key);
        jsonrpc_append_raw_result(&connection->output, request->message.id, entry->records,
                                  entry->records_length);
        return 0;
    }

    if (!request->result)
        request->result = cJSON_CreateObject();
    if (request->result && method->finish &&
        method->finish(connection, entry ? entry->config : nullptr, request->message.params,
                       request->result, err) < 0)
        return -1;
    jsonrpc_append_result(&connection->output, request->message.id, request->result);
    return 0;
}

/* Sends the response, which is `failure` unless that is nullptr, and detaches `request`. */
static void complete_request(struct pending_request *request, const struct error *failure)
{
    struct connection *connection = request->connection;
    struct error err;

    if (connection && !failure && append_result(request, &err) < 0)
        failure = &err;
    if (connection && failure)
        jsonrpc_append_error(&connection->output, request->message.id, 0, failure, nullptr);
    detach_request(request, request->job.state == JOB_IDLE);
    if (connection)
        connection_resume(connection);
}

static void on_timeout(struct async_job *job)
{
    struct pending_request *request = (struct pending_request *)job;
    bool outcome_unknown = job->state == JOB_RUNNING && job->class == JOB_EDIT;
    struct error err;

    fail(&err, outcome_unknown ? MRW_E_OUTCOME_UNKNOWN : MRW_E_UNRESPONSIVE, "'%s' timed out%s",
         request->method->name, outcome_unknown ? ", and may still take effect" : "");
    hint(&err, "a file system of the workspace or of the state directory may be unresponsive; if "
               "the error persists after it recovers: mrw daemon stop");
    complete_request(request, &err);
}

/* The entry is referenced only when the job starts, so that a long queue retains no stale ones. */
static void on_start(struct async_job *job)
{
    struct pending_request *request = (struct pending_request *)job;

    clear_job_state(request);
    request->cache_generation = cache_get_generation();
    if (request->lookup.primary)
        request->entry = cache_entry_ref(lookup_find_cached(&request->lookup));
}

static void submit_job(struct pending_request *request, enum job_class class,
                       typeof(request->job.run) run, typeof(request->job.on_done) on_done)
{
    request->job.class = class;
    request->job.key = request->lookup.primary ? store_compute_key(request->lookup.primary) : 0;
    request->job.run = run;
    request->job.on_done = on_done;
    scheduler_submit_job(&request->job);
}

/* Moves the report into the result, and fails if the client must not see a success. */
static int merge_report(struct pending_request *request, struct error *err)
{
    while (request->report && request->report->child) {
        cJSON *member = cJSON_DetachItemViaPointer(request->report, request->report->child);
        if (!json_put(request->result, member->string, member))
            return fail_memory(err);
    }
    bool wants_report = json_is_true(request->message.params, REPORT_UNREACHED_KEY);
    return wants_report ? 0 : unreached_check(request->result, err);
}

static void on_enforced(void *context, const struct error *failure)
{
    struct pending_request *request = context;
    struct error err;

    if (failure || !request->method->source_step) {
        complete_request(request, failure ?: merge_report(request, &err) < 0 ? &err : nullptr);
        return;
    }
    request->lookup.primary = json_get_string(request->message.params, "from");
    request->method = request->method->source_step;
    submit_method_job(request);
}

/* `request->job` is idle during this step, so a closing connection does not free `request`. */
static void start_enforcement(struct pending_request *request)
{
    if (!request->enforcement) {
        on_enforced(request, nullptr);
        return;
    }
    request->report = request->report ?: cJSON_CreateObject();
    enforcement_start(request->enforcement, request->report, on_enforced, request);
}

static int resolve_primary(struct async_job *job, struct error *err)
{
    struct pending_request *request = (struct pending_request *)job;
    request->resolved_primary = lookup_resolve_primary(request->lookup.primary, err);
    return request->resolved_primary ? 0 : -1;
}

static void on_resolve_done(struct async_job *job, const struct error *err)
{
    struct pending_request *request = (struct pending_request *)job;

    request->lookup.primary = request->resolved_primary;
    if (err || !request->connection)
        complete_request(request, err);
    else
        submit_method_job(request);
}

static int run_read(struct async_job *job, struct error *err)
{
    struct pending_request *request = (struct pending_request *)job;

    if (request->lookup.primary && !request->entry &&
        lookup_load_entries(&request->lookup, &request->loaded, err) < 0)
        return -1;
    if (!request->method->run)
        return 0;
    const struct cache_entry *entry = request->entry ? request->entry : request->loaded;
    request->result =
        request->method->run(entry ? entry->config : nullptr, request->message.params, err);
    if (request->result && entry && request->method->flags & METHOD_ENFORCES &&
        !(request->enforcement =
              enforcement_new_recheck(entry->config, request->message.params, err)))
        return -1;
    return request->result ? 0 : -1;
}

static void on_read_done(struct async_job *job, const struct error *err)
{
    struct pending_request *request = (struct pending_request *)job;
    const struct method *method = request->method;

    if (!request->entry && !err)
        request->entry = cache_entry_ref(request->loaded);
    for (struct cache_entry *entry = request->loaded; entry; entry = entry->next_loaded)
        cache_insert_if_current(entry, request->cache_generation);

    if (!err && request->enforcement) {
        start_enforcement(request);
        return;
    }
    bool must_be_current = method->finish || method->flags & (METHOD_RECORDS | METHOD_REVOCABLE);
    if (!must_be_current || !request->entry || !request->connection ||
        !cache_is_entry_stale(request->entry, request->cache_generation)) {
        complete_request(request, err);
        return;
    }
    clear_job_state(request);
    /* The concurrent edit has cached its own entry, so frequent edits cannot starve the request. */
    if (!method->run && (request->entry = cache_entry_ref(lookup_find_cached(&request->lookup))))
        complete_request(request, nullptr);
    else
        submit_method_job(request);
}

/* An edit starts from the file instead of the cache, so that it neither reverts a manual change nor
 * overwrites an unreadable file. */
static int run_edit(struct async_job *job, struct error *err)
{
    struct pending_request *request = (struct pending_request *)job;
    AUTO_STORE_ENTRY struct store_entry before = {};
    AUTO_STORE_ENTRY struct store_entry after = {};

    if (store_load(request->lookup.primary, &before, err) < 0)
        return -1;
    /* The records of a primary that has become reserved can still be removed. */
    if (!before.json && check_primary_path(request->lookup.primary, store_get_user_dirs(), err) < 0)
        return -1;
    after.config = config_copy(before.config);
    if (!after.config)
        return fail_memory(err);
    request->result = request->method->edit(after.config, request->message.params, err);
    if (!request->result)
        return -1;

    config_validate(after.config);
    request->grants_changed =
        config_grants_differ(before.config, after.config) ||
        (request->entry && config_grants_differ(request->entry->config, after.config));
    request->foreign_denies_changed =
        foreign_denies_differ(before.config, after.config) ||
        (request->entry && foreign_denies_differ(request->entry->config, after.config));
    if (history_record_edit(before.config, after.config, err) < 0)
        return -1;

    /* Nothing may fail between saving and publishing, so the cache entry is created first. */
    request->loaded = cache_entry_new(&after, err);
    if (!request->loaded ||
        (request->grants_changed && !(request->enforcement = enforcement_new(
                                          TAKE(before.config), request->loaded->config, err))))
        return -1;
    return store_save(request->loaded->config, before.json, &request->loaded->stat_hash, err);
}

static void on_edit_done(struct async_job *job, const struct error *err)
{
    struct pending_request *request = (struct pending_request *)job;

    if (request->foreign_denies_changed)
        events_invalidate_foreign_denies();
    if (!err)
        events_publish_change(job->key, request->loaded, request->grants_changed);
    else if (!job->error || err->code == MRW_E_OUTCOME_UNKNOWN)
        events_publish_change(job->key, nullptr, true);
    if (job->file_changed && !cache_matches_file(job->key))
        events_publish_change(job->key, nullptr, true);

    request->is_stored |= !err;
    if (err)
        complete_request(request, err);
    else
        start_enforcement(request);
}

/* Requires that `request->lookup.primary` is canonical or nullptr. */
static void submit_method_job(struct pending_request *request)
{
    request->job.on_start = on_start;
    if (request->method->edit)
        submit_job(request, JOB_EDIT, run_edit, on_edit_done);
    else
        submit_job(request, request->method->run ? JOB_READ : JOB_STORE, run_read, on_read_done);
}

static bool is_primary_canonical(const struct pending_request *request)
{
    if (request->connection->sends_canonical_paths)
        return path_is_normalized(request->lookup.primary);
    const struct cache_entry *entry = cache_find_entry(request->lookup.primary);
    return entry && !config_is_empty(entry->config);
}

static int add_peer_pid(struct pending_request *request, struct error *err)
{
    pid_t pid;

    if (socket_get_peer(request->connection->fd, &(uid_t){}, &pid) < 0)
        return fail_errno(err, "cannot get the pid of the client");
    if (request->message.params &&
        !json_put((cJSON *)request->message.params, PEER_PID_KEY, cJSON_CreateNumber(pid)))
        return fail_memory(err);
    return 0;
}

static bool is_privileged(const struct pending_request *request)
{
    const struct method *method = request->method;
    return method->edit || method->flags & METHOD_PRIVILEGED ||
           (method->flags & METHOD_PEER && !json_is_true(request->message.params, "confined"));
}

/* Appends the result, or moves `request` to the heap and submits its first job. */
static int dispatch_request(struct pending_request *request, size_t length, struct error *err)
{
    const struct method *method = request->method;
    bool is_global = method->flags & METHOD_GLOBAL;

    if (params_check_keys(method, request->message.params, err) < 0 ||
        (method->flags & METHOD_PEER && add_peer_pid(request, err) < 0) ||
        (!is_global && params_read_lookup(request->message.params, &request->lookup, err) < 0))
        return -1;
    bool is_canonical = is_global || is_primary_canonical(request);
    if (is_canonical && !method->run && !method->edit &&
        (is_global || (request->entry = cache_entry_ref(lookup_find_cached(&request->lookup)))))
        return append_result(request, err);

    struct pending_request *moved = malloc(sizeof(*moved));
    if (!moved)
        return fail_memory(err);
    *moved = *request;
    *request = (struct pending_request){};
    moved->job.on_timeout = on_timeout;
    moved->job.memory_bytes = length + json_count_values(moved->message.json) * 2 * sizeof(cJSON);
    moved->connection->request = moved;
    moved->connection->attached_bytes += moved->job.memory_bytes;
    if (is_canonical)
        submit_method_job(moved);
    else
        submit_job(moved, JOB_READ, resolve_primary, on_resolve_done);
    return 0;
}

void request_handle_line(struct connection *connection, const char *line, size_t length)
{
    CLEANUP(clear_request) struct pending_request request = {.connection = connection};
    char challenge[CHALLENGE_PATH_SIZE] = "";
    struct error err;

    int code = jsonrpc_parse_request(line, length, &request.message, &err);
    if (code == 0 && !(request.method = method_find(request.message.method))) {
        code = JSONRPC_METHOD_NOT_FOUND;
        fail(&err, MRW_E_USAGE, "the daemon has no method '%.100s'", request.message.method);
    }
    if (code != 0 ||
        (is_privileged(&request) && check_write_proof(connection, challenge, &err) < 0) ||
        dispatch_request(&request, length, &err) < 0)
        jsonrpc_append_error(&connection->output, request.message.id, code, &err,
                             *challenge ? challenge : nullptr);
}

bool request_is_edit_running(const struct connection *connection)
{
    const struct pending_request *request = connection->request;
    return request && (request->is_stored ||
                       (request->job.class == JOB_EDIT && request->job.state == JOB_RUNNING));
}

bool request_cancel(struct connection *connection)
{
    struct pending_request *request = connection->request;
    if (!request)
        return true;
    bool may_take_effect =
        request->is_stored || (request->job.class == JOB_EDIT && request->job.state != JOB_WAITING);
    detach_request(request, false);
    return !may_take_effect;
}
