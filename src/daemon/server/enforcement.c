/* Compares each launch record with the change, and lists the processes only if a record is
 * affected. No function accesses a workspace's file system, so a hung root can be removed. */
#include "daemon/server/enforcement.h"

#include <string.h>

#include "base/path.h"
#include "daemon/instances/instances.h"
#include "daemon/jobs/scheduler.h"
#include "daemon/methods/params.h"
#include "daemon/server/policy_delta.h"
#include "daemon/store/foreign_denies.h"
#include "daemon/store/running_commands.h"
#include "daemon/store/store.h"
#include "sandbox/frozen_directories.h"
#include "sandbox/process/launch_record.h"
#include "sandbox/providers/native/native.h"

/* Beyond this, a command has one entry instead of one for each path. */
constexpr int ENTRIES_MAX = 1000;
/* More files are garbage-collected even if no record is affected. */
constexpr int RECORD_FILES_MAX = 64;

/* A path for which the grants of a command differ from the policy. */
struct discrepancy {
    const char *path, *reason;
    bool keeps_access;
};

struct discrepancy_list {
    struct discrepancy *items;
    size_t count;
};

struct enforcement {
    struct async_job job;  /* first, so that the pointers are interconvertible */
    struct config *before; /* nullptr for a recheck */
    const struct config *after;
    struct policy_delta delta;        /* for any mode and tool */
    struct string_list foreign_paths; /* the narrowed paths that other workspaces may lose too */
    struct string_list shared_paths;  /* those, and the denies that they no longer have */
    bool affects_other_workspaces;

    struct arena arena;
    struct holder *holders;
    size_t holder_count, entry_count;
    cJSON *report;
    enforcement_callback *on_done;
    void *context;
};

static unsigned running_count;

bool enforcement_is_running(void)
{
    return running_count > 0;
}

void enforcement_free(struct enforcement *enforcement)
{
    if (!enforcement)
        return;
    config_free(enforcement->before);
    policy_delta_clear(&enforcement->delta);
    strlist_clear(&enforcement->foreign_paths);
    strlist_clear(&enforcement->shared_paths);
    arena_clear(&enforcement->arena);
    free(enforcement);
}

DEFINE_CLEANUP(struct enforcement *, enforcement_free)
#define AUTO_ENFORCEMENT CLEANUP(enforcement_freep)

/* For a recheck, selects the narrowed paths that the workspace denies. Otherwise selects its new
 * denies, including those of a path that the workspace itself already could not write. */
static int select_foreign_paths(struct enforcement *enforcement, struct error *err)
{
    struct string_list *narrowed = &enforcement->delta.narrowed;
    AUTO_STRING_LIST struct string_list denied = {};

    foreign_denies_list_new(enforcement->before, enforcement->after, &denied);
    for (char **path = denied.items; path && *path; path++) {
        if (enforcement->before && !strlist_contains(narrowed, *path))
            strlist_add(narrowed, *path);
        if (strlist_contains(narrowed, *path))
            strlist_add(&enforcement->foreign_paths, *path);
    }
    strlist_add_all(&enforcement->shared_paths, enforcement->foreign_paths.items);
    if (enforcement->before)
        foreign_denies_list_new(enforcement->after, enforcement->before,
                                &enforcement->shared_paths);
    bool failed = enforcement->shared_paths.arena.failed || denied.arena.failed ||
                  narrowed->arena.failed || enforcement->foreign_paths.arena.failed;
    return failed ? fail_memory(err) : 0;
}

struct enforcement *enforcement_new(struct config *before, const struct config *after,
                                    struct error *err)
{
    AUTO_ENFORCEMENT struct enforcement *enforcement = calloc(1, sizeof(*enforcement));
    if (!enforcement) {
        config_free(before);
        return fail_memory_null(err);
    }
    enforcement->before = before;
    enforcement->after = after;
    enforcement->affects_other_workspaces = foreign_denies_differ(before, after);
    if (foreign_denies_apply(before, &(uint64_t){}, err) < 0 ||
        policy_delta_add_all_callers(&enforcement->delta, before, after, err) < 0 ||
        select_foreign_paths(enforcement, err) < 0)
        return nullptr;
    return TAKE(enforcement);
}

struct enforcement *enforcement_new_recheck(const struct config *config, const cJSON *params,
                                            struct error *err)
{
    AUTO_ENFORCEMENT struct enforcement *enforcement = calloc(1, sizeof(*enforcement));
    if (!enforcement)
        return fail_memory_null(err);
    enforcement->after = config;
    for (const cJSON *path = json_get(params, "paths")->child; path; path = path->next)
        strlist_add(&enforcement->delta.narrowed, path->valuestring);
    if (select_foreign_paths(enforcement, err) < 0)
        return nullptr;
    enforcement->affects_other_workspaces = enforcement->foreign_paths.count > 0;
    return TAKE(enforcement);
}

/* Computes what the change means for the mode and tool of `launch`. */
static int compute_delta(const struct enforcement *enforcement, const struct stored_launch *launch,
                         struct policy_delta *delta, struct error *err)
{
    const struct config *before = enforcement->before, *after = enforcement->after;
    AUTO_STORE_ENTRY struct store_entry other = {};
    AUTO_CONFIG struct config *other_before = nullptr;

    bool is_foreign = strcmp(launch->primary, after->primary) != 0;
    if (is_foreign) {
        if (!enforcement->affects_other_workspaces)
            return 0;
        /* An unusable file must not hide the commands of its workspace. */
        if (store_load(launch->primary, &other, nullptr) < 0 &&
            !(other.config = config_new(launch->primary, store_get_user_dirs())))
            return fail_memory(err);
        if (before && foreign_denies_apply(other.config, &(uint64_t){}, err) < 0)
            return -1;
        other_before = config_copy(other.config);
        if (!other_before || !foreign_denies_replace(other.config, after) ||
            (before && !foreign_denies_replace(other_before, before)))
            return fail_memory(err);
        before = before ? other_before : nullptr;
        after = other.config;
    }
    if (before)
        return policy_delta_add(delta, before, after, &launch->caller, err);
    return policy_delta_add_revoked(delta, &enforcement->delta.narrowed, after, &launch->caller,
                                    is_foreign, err);
}

static void add_discrepancy(struct discrepancy_list *list, struct arena *arena, const char *path,
                            const char *reason, bool keeps_access)
{
    struct discrepancy discrepancy = {arena_copy(arena, path), reason, keeps_access};
    ARENA_APPEND(arena, list->items, list->count, discrepancy);
}

/* Whether `launch` can write `path`, or a directory in it if the whole of `path` is denied. */
static bool keeps_write_access(const struct stored_launch *launch, const char *path, bool is_denied)
{
    for (size_t i = 0; is_denied && i < launch->allows.count; i++)
        if (path_is_below(launch->allows.items[i], path))
            return true;
    return launch_allows_write(launch, path);
}

/* Lists the revoked paths first. */
static int find_discrepancies(struct enforcement *enforcement, const struct stored_launch *launch,
                              struct discrepancy_list *list, struct error *err)
{
    AUTO_POLICY_DELTA struct policy_delta delta = {};
    struct arena *arena = &enforcement->arena;

    if (compute_delta(enforcement, launch, &delta, err) < 0)
        return -1;
    for (char **path = delta.narrowed.items; !launch->is_live && path && *path; path++)
        if (keeps_write_access(launch, *path, strlist_contains(&enforcement->foreign_paths, *path)))
            add_discrepancy(list, arena, *path, "keeps its write access", true);
    for (char **path = delta.closed_sockets.items; path && *path; path++)
        if (path_list_covers(&launch->sockets, *path))
            add_discrepancy(list, arena, *path, "keeps its access to the socket", true);
    for (char **path = delta.widened.items; path && *path; path++)
        if (launch->is_live
                ? is_frozen_directory(*path) && !path_list_covers(&launch->allows, *path)
                : !launch_allows_write(launch, *path))
            add_discrepancy(list, arena, *path, "gets write access only if restarted", false);
    for (char **path = delta.opened_sockets.items; path && *path; path++)
        if (!path_list_covers(&launch->sockets, *path))
            add_discrepancy(list, arena, *path, "gets access to the socket only if restarted",
                            false);
    return 0;
}

/* For a command without a record, any revoked path may be one of its grants. */
static void find_possible_discrepancies(struct enforcement *enforcement,
                                        const struct command_process *command,
                                        struct discrepancy_list *list)
{
    static const char reason[] = "may keep access, since its grants could not be recorded";
    const struct policy_delta *delta = &enforcement->delta;
    bool is_foreign = !command_is_in_workspace(command, enforcement->after);

    const struct string_list *paths = is_foreign ? &enforcement->foreign_paths : &delta->narrowed;
    for (size_t i = 0; !command->launch->is_live && i < paths->count; i++)
        add_discrepancy(list, &enforcement->arena, paths->items[i], reason, true);
    for (size_t i = 0; !is_foreign && i < delta->closed_sockets.count; i++)
        add_discrepancy(list, &enforcement->arena, delta->closed_sockets.items[i], reason, true);
}

static int report_process(struct enforcement *enforcement, pid_t pid, const char *provider,
                          const struct discrepancy_list *list, struct error *err)
{
    AUTO_JSON cJSON *process = list->count > 0 ? process_to_json(pid, provider) : nullptr;

    for (size_t i = 0; i < list->count && (i == 0 || enforcement->entry_count < ENTRIES_MAX); i++) {
        cJSON *entry = cJSON_Duplicate(process, true);
        cJSON *entries = json_get(enforcement->report, "unreached")
                             ?: cJSON_AddArrayToObject(enforcement->report, "unreached");
        enforcement->entry_count++;
        if (!json_push(entries, entry) || !json_put_path(entry, "path", list->items[i].path) ||
            !json_put_string(entry, "reason", list->items[i].reason) ||
            !json_put_bool(entry, "keepsAccess", list->items[i].keeps_access))
            return fail_memory(err);
    }
    return 0;
}

static bool has_revocation(const struct enforcement *enforcement)
{
    return enforcement->delta.narrowed.count + enforcement->delta.closed_sockets.count > 0;
}

static int report_frozen_commands(struct enforcement *enforcement, struct error *err)
{
    AUTO_RUNNING_COMMANDS struct running_commands commands = {};
    const struct launch_list *launches = &commands.launches;

    if (launch_records_load(&commands.launches, &commands.arena, err) < 0)
        return -1;
    struct discrepancy_list *lists =
        arena_alloc(&enforcement->arena, launches->count * sizeof(*lists));
    if (!lists)
        return fail_memory(err);
    bool needs_scan = launches->file_count > RECORD_FILES_MAX ||
                      (launches->may_have_unsaved && has_revocation(enforcement));
    for (size_t i = 0; i < launches->count; i++) {
        if (launches->items[i].primary &&
            find_discrepancies(enforcement, &launches->items[i], &lists[i], err) < 0)
            return -1;
        needs_scan |= lists[i].count > 0;
    }

    if (needs_scan && running_commands_scan(&commands, err) < 0)
        return err->sys == ENOTSUP && json_put_bool(enforcement->report, "unlisted", true) ? 0 : -1;
    for (size_t i = 0; i < commands.count; i++) {
        const struct command_process *command = &commands.items[i];
        struct discrepancy_list list = lists[command->launch - launches->items];
        if (!command->represents_command)
            continue;
        if (!command->launch->primary)
            find_possible_discrepancies(enforcement, command, &list);
        if (enforcement->arena.failed)
            break;
        if (report_process(enforcement, command->process.pid, command->launch->provider, &list,
                           err) < 0)
            return -1;
    }
    return enforcement->arena.failed ? fail_memory(err) : 0;
}

static int run_report(struct async_job *job, struct error *err)
{
    struct enforcement *enforcement = (struct enforcement *)job;
    int result = enforcement->arena.failed ? fail_memory(err) : 0;

    for (size_t i = 0; result == 0 && i < enforcement->holder_count; i++) {
        const struct holder *holder = &enforcement->holders[i];
        struct discrepancy discrepancy = {holder->path, holder->reason, holder->keeps_access};
        result = report_process(enforcement, holder->pid, provider_native.name,
                                &(struct discrepancy_list){&discrepancy, 1}, err);
    }
    return result < 0 ? -1 : report_frozen_commands(enforcement, err);
}

/* A failure matters only to a revocation, which is then unconfirmed. */
static void on_report_done(struct async_job *job, const struct error *cause)
{
    struct enforcement *enforcement = (struct enforcement *)job;
    bool is_unconfirmed = cause && has_revocation(enforcement);
    struct error err;

    if (is_unconfirmed) {
        fail(&err, MRW_E_REVOCATION_INCOMPLETE,
             "the change is stored, but running commands may keep access: %s", cause->message);
        hint(&err, "list the running commands with: mrw ps");
    }
    running_count--;
    enforcement->on_done(enforcement->context, is_unconfirmed ? &err : nullptr);
}

/* The continuation after the change has been applied to the live commands. */
static void start_report(void *context, const struct holder *holders, size_t count)
{
    struct enforcement *enforcement = context;
    struct arena *arena = &enforcement->arena;

    for (size_t i = 0; i < count; i++) {
        struct holder copy = {holders[i].pid, arena_copy(arena, holders[i].path),
                              arena_copy(arena, holders[i].reason), holders[i].keeps_access};
        ARENA_APPEND(arena, enforcement->holders, enforcement->holder_count, copy);
    }
    enforcement->job = (struct async_job){.class = JOB_STORE,
                                          .key = store_compute_key(enforcement->after->primary),
                                          .run = run_report,
                                          .on_done = on_report_done};
    scheduler_submit_job(&enforcement->job);
}

void enforcement_start(struct enforcement *enforcement, cJSON *report,
                       enforcement_callback *on_done, void *context)
{
    running_count++;
    enforcement->report = report;
    enforcement->on_done = on_done;
    enforcement->context = context;
    instances_apply_change(enforcement->after->primary, &enforcement->delta.narrowed,
                           &enforcement->shared_paths, start_report, enforcement);
}

static cJSON *validate_paths(const struct config *, const cJSON *params, struct error *err)
{
    const cJSON *paths = params_get_array(params, "paths", err);
    if (!paths)
        return nullptr;
    if (cJSON_GetArraySize(paths) > 2 * ENTRIES_MAX)
        return fail_null(err, MRW_E_TOO_LARGE, "the parameter \"paths\" has more than %d elements",
                         2 * ENTRIES_MAX);
    for (const cJSON *path = paths->child; path; path = path->next)
        if (!path_is_normalized(cJSON_GetStringValue(path)))
            return fail_null(err, MRW_E_USAGE,
                             "the parameter \"paths\" must be an array of canonical paths");
    return check_json_allocation(cJSON_CreateObject(), err);
}

const struct method enforcement_methods[] = {
    {"enforce", "paths", METHOD_PRIVILEGED | METHOD_ENFORCES, .run = validate_paths},
    {},
};
