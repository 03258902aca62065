#include "doctor/checks.h"

#include <string.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/os.h"
#include "base/path.h"
#include "config/mount_probe.h"
#include "config/path_info.h"
#include "parity/worker_process.h"
#include "protocol/record_json.h"
#include "protocol/unreached.h"
#include "sandbox/providers/native/native.h"
#include "sandbox/providers/providers.h"
#include "sandbox/sandbox.h"

struct doctor {
    struct diagnosis *diagnosis;
    const char *section;
    const mrw_caller *caller;
    char executable[PATH_MAX];
};

#define FORMAT(...) arena_format(&doctor->diagnosis->arena, __VA_ARGS__)

/* Returns the new result, or nullptr if allocation fails. */
static struct doctor_result *add_result(struct doctor *doctor, enum health health,
                                        const char *subject, const char *message, const char *fix)
{
    struct arena *arena = &doctor->diagnosis->arena;
    struct doctor_result result = {
        doctor->section, arena_copy(arena, subject), arena_copy(arena, message),
        health,          arena_copy(arena, fix),     nullptr};
    return ARENA_APPEND(arena, doctor->diagnosis->checks, doctor->diagnosis->count, result);
}

static void check_stored_files(struct doctor *doctor, struct client *client)
{
    struct error err;
    AUTO_JSON cJSON *response = client_call(client, "workspaces", nullptr, &err);
    if (!response)
        add_result(doctor, HEALTH_PROBLEM, "stored files", err.message, err.hint);
    size_t valid_count = 0;
    const cJSON *entries = json_get(response, "workspaces");
    for (const cJSON *entry = entries ? entries->child : nullptr; entry; entry = entry->next) {
        if (json_get(entry, "error")) {
            error_from_json(json_get(entry, "error"), &err);
            add_result(doctor, HEALTH_PROBLEM, "stored file", err.message, err.hint);
            continue;
        }
        valid_count++;
        const char *primary = json_get_string(entry, "primary");
        if (primary && probe_mounts((char *[]){(char *)primary}, 1, &err) == 0 &&
            !is_canonical_directory(primary))
            add_result(doctor, HEALTH_NOTE, primary, "this primary has records, but is missing",
                       FORMAT("if the primary has moved, run in its new directory: mrw relocate %s",
                              QUOTED(primary)));
    }
    if (valid_count > 0)
        add_result(doctor, HEALTH_OK, "stored files", FORMAT("%zu can be read", valid_count), "");
}

/* Returns whether the daemon responds. */
static bool check_daemon(struct doctor *doctor)
{
    struct error err;
    AUTO_CLIENT struct client *client = client_new(nullptr, &err);
    AUTO_JSON cJSON *status = client ? client_call(client, "status", nullptr, &err) : nullptr;
    if (!status) {
        add_result(doctor, HEALTH_PROBLEM, "daemon", err.message, err.hint);
        return false;
    }
    const char *message = FORMAT(
        "mrw %s is running as process %.0f, for %s", json_get_string(status, "version") ?: "?",
        cJSON_GetNumberValue(json_get(status, "pid")), json_get_string(status, "stateDir") ?: "?");
    add_result(doctor, HEALTH_OK, "daemon", message, "");
    check_stored_files(doctor, client);
    return true;
}

static void add_available_record(struct doctor *doctor, const char *path, const char *label,
                                 const char *git_dir)
{
    const char *suffix = git_dir ? FORMAT(", with its git directory %s", git_dir) : "";
    if (label && suffix)
        add_result(doctor, HEALTH_OK, path, FORMAT("%s, available%s", label, suffix), "");
}

static void check_records(struct doctor *doctor, const struct config *config,
                          const struct record_states *states)
{
    if (states->primary.state == MRW_STATE_AVAILABLE)
        add_available_record(doctor, config->primary, "primary", states->primary.git_dir);
    else
        add_result(doctor, HEALTH_PROBLEM, config->primary, "the primary is missing",
                   "restore the directory");

    for (mrw_kind kind = 0; (int)kind < KIND_COUNT; kind++) {
        for (size_t i = 0; i < config->lists[kind].count; i++) {
            const struct record *record = &config->lists[kind].items[i];
            const struct record_status *status = &states->lists[kind][i];
            if (status->state == MRW_STATE_AVAILABLE) {
                const char *label = kind == MRW_KIND_ROOT
                                        ? FORMAT("%s root", access_get_name(record->access))
                                        : kind_get_noun(kind);
                add_available_record(doctor, record->path, label, status->git_dir);
                continue;
            }
            struct error err;
            record_status_explain(config, kind, i, status, &err);
            add_result(doctor, HEALTH_PROBLEM, record->path ?: "?", err.message, err.hint);
        }
    }
}

static bool have_equal_member(const cJSON *first, const cJSON *second, const char *key)
{
    return strcmp(json_get_string_or_empty(first, key), json_get_string_or_empty(second, key)) == 0;
}

/* Enforcing "/" names the commands whose instance does not follow the policy, and those that block
 * a revocation. It needs the proof of write, so it is omitted inside a sandbox. */
static void check_running_commands(struct doctor *doctor, const char *primary)
{
    AUTO_JSON cJSON *params = cJSON_CreateObject();
    struct error err;

    if (!json_put_string(params, "primary", primary) ||
        !json_put_bool(params, REPORT_UNREACHED_KEY, true) ||
        !json_put(params, "paths", json_create_string_array((char *[]){"/", nullptr}))) {
        doctor->diagnosis->arena.failed = true;
        return;
    }
    AUTO_CLIENT struct client *client = client_new(nullptr, &err);
    AUTO_JSON cJSON *result = client ? client_call(client, "enforce", params, &err) : nullptr;
    if (!result && err.code != MRW_E_CONFINED)
        add_result(doctor, HEALTH_PROBLEM, "running commands", err.message, err.hint);
    if (!result || unreached_check(result, &err) == 0)
        return;

    /* Consecutive entries with the same path and reason share one result. */
    for (const cJSON *first = unreached_get_first(result), *next; first; first = next) {
        AUTO_BUFFER struct string_buffer message = {};
        const char *path = json_get_string_or_empty(first, "path");
        int other_count = 0;
        for (next = first->next; next && have_equal_member(first, next, "path") &&
                                 have_equal_member(first, next, "reason");
             next = next->next)
            other_count++;
        unreached_describe_entry(first, &message);
        if (other_count > 0)
            buffer_printf(&message, " (and %d more)", other_count);
        doctor->diagnosis->arena.failed |= message.failed;
        add_result(doctor, HEALTH_PROBLEM, strcmp(path, "/") ? path : "running commands",
                   message.data ?: "", next ? "" : err.hint);
    }
}

/* Some file systems, such as WSL drives and Docker Desktop bind mounts, ignore Landlock rules. */
static void explain_failed_write(const char *directory, int error, struct error *err)
{
    bool is_writable = run_syscall_action(ACTION_WRITE_TMPFILE, directory, "") == 0;
    fail(err, MRW_E_IO, "a write in %s fails %s: %s", directory,
         is_writable ? "although it is granted" : "even unconfined", strerror(error));
    hint(err, is_writable
                  ? "the file system ignores the provider's grants; select another provider with "
                    "--provider, or move the directory to a local disk"
                  : "check the directory's permissions and mount, and any outer sandbox's grants");
}

/* Starts a confined process that writes an unnamed file in each granted directory. */
static void check_confined_writes(struct doctor *doctor, const struct grants *grants,
                                  const char *provider, enum health severity)
{
    AUTO_WORKER_PROCESS struct worker_process worker = {};
    struct error err;
    if (worker_process_start(&worker, grants, provider, doctor->caller, &err) < 0) {
        add_result(doctor, severity, provider, FORMAT("no command starts: %s", err.message),
                   err.hint);
        return;
    }
    size_t write_count = 0;
    bool failed = false;
    int error = 0;
    for (size_t i = 0; i < grants->allows.count && error >= 0; i++) {
        const struct grant *allow = &grants->allows.items[i];
        if (allow->kind == RULE_SHARED_TEMP || allow->kind == RULE_FULL_ACCESS)
            continue;
        error = worker_process_run_action(&worker, ACTION_WRITE_TMPFILE, allow->path, "", &err);
        if (error > 0)
            explain_failed_write(allow->path, error, &err);
        if (error != 0)
            add_result(doctor, severity, provider, err.message, err.hint);
        failed |= error != 0;
        write_count++;
    }
    const char *message =
        FORMAT("a confined write succeeded in each granted directory (%zu)", write_count);
    if (!failed)
        add_result(doctor, HEALTH_OK, provider,
                   write_count ? message : "a confined command started; no directory is granted",
                   "");
}

/* Returns nullptr unless AppArmor restricts user namespaces. */
static const char *get_apparmor_hint(struct doctor *doctor)
{
    static const char sysctl[] = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
    AUTO_BUFFER struct string_buffer value = {};
    char profile[PATH_MAX];
    if (read_file_at(AT_FDCWD, sysctl, 16, &value) < 0 || value.data[0] != '1' ||
        path_join(profile, doctor->executable, MRW_APPARMOR) < 0 ||
        path_normalize(profile, profile) < 0)
        return nullptr;
    return FORMAT("AppArmor restricts user namespaces; `cmake --install` writes an untried profile "
                  "that exempts mrw, with instructions for loading it: %s",
                  profile);
}

/* Returns whether `provider` is available and supports the policy. */
static bool check_provider(struct doctor *doctor, const struct sandbox_config *sandbox,
                           const struct provider *provider)
{
    AUTO_STRING_LIST struct string_list gaps = {};
    struct error err;
    if (provider->probe(sandbox, &err) < 0) {
        const char *fix = provider == &provider_native ? get_apparmor_hint(doctor) : nullptr;
        add_result(doctor, err.sys == ENOTSUP ? HEALTH_NOT_APPLICABLE : HEALTH_NOTE, provider->name,
                   FORMAT("unavailable: %s", err.message), fix ?: err.hint);
        return false;
    }
    if (provider->check_support(sandbox, &gaps, &err) < 0) {
        add_result(doctor, HEALTH_NOTE, provider->name,
                   FORMAT("is available, but not for this workspace: %s", err.message), "");
        return false;
    }

    struct arena *arena = &doctor->diagnosis->arena;
    const char *message =
        FORMAT("is available, with %s enforcement", gaps.count ? "partial" : "full");
    struct doctor_result *result = add_result(doctor, HEALTH_OK, provider->name, message, "");
    arena->failed |= gaps.arena.failed;
    if (result && (result->gaps = arena_alloc(arena, (gaps.count + 1) * sizeof(char *))))
        for (size_t i = 0; i < gaps.count; i++)
            result->gaps[i] = arena_copy(arena, gaps.items[i]);
    return true;
}

/* Unless `has_workspace`, `grants` are a placeholder and no command is started. */
static void check_providers(struct doctor *doctor, const struct grants *grants, bool has_workspace)
{
    struct sandbox_config sandbox = {
        .grants = grants, .direct = true, .executable = doctor->executable};
    AUTO_PROVIDER_CHOICE struct provider_choice selection = {};
    struct error err;
    bool is_unconfined = sandbox_is_unconfined(&sandbox);
    doctor->section = "providers";
    if (is_unconfined)
        add_result(doctor, HEALTH_OK, "auto",
                   "uses none: nothing is denied, so commands run unconfined", "");
    else if (sandbox_select(&sandbox, nullptr, &selection, &err) < 0)
        add_result(doctor, HEALTH_PROBLEM, "auto",
                   "no provider can confine this workspace's commands",
                   "fix one of the providers below");
    else if (has_workspace)
        add_result(doctor, HEALTH_OK, "auto",
                   FORMAT("uses %s; %s", selection.provider->name,
                          selection.provider->is_live
                              ? "a change to the roots applies to running commands"
                              : "a running command keeps the grants that it started with"),
                   "");
    for (const struct provider *const *provider = providers; *provider; provider++)
        if (check_provider(doctor, &sandbox, *provider) && has_workspace && !is_unconfined)
            check_confined_writes(doctor, grants, (*provider)->name,
                                  *provider == selection.provider ? HEALTH_PROBLEM : HEALTH_NOTE);

    add_result(
        doctor, HEALTH_NOTE, "nesting",
        "a sandbox that mounts, such as bwrap or an agent's own, cannot start inside `mrw run`",
        "use one sandbox: turn the inner sandbox off, or omit `mrw run` and pass the roots to "
        "that sandbox with `mrw widen`");
}

int doctor_run_checks(int (*get_policy)(void *context, struct policy_ref *ref, struct error *err),
                      void *context, const mrw_caller *caller, struct diagnosis *diagnosis,
                      struct error *err)
{
    struct doctor doctor = {diagnosis, "state", caller, ""};
    os_get_executable_path(doctor.executable);
    bool has_daemon = check_daemon(&doctor);

    AUTO_POLICY_REF struct policy_ref ref = {};
    AUTO_GRANTS struct grants grants = {};
    struct error cause;
    doctor.section = "workspace";
    if (!has_daemon) {
        add_result(&doctor, HEALTH_NOTE, "records", "cannot be read without the daemon", "");
    } else if (get_policy(context, &ref, &cause) == 0 &&
               grants_compute(ref.policy, &grants, &cause) == 0) {
        check_records(&doctor, ref.config, &grants.states);
        check_running_commands(&doctor, ref.config->primary);
        check_providers(&doctor, &grants, true);
        return diagnosis->arena.failed ? fail_memory(err) : 0;
    } else if (cause.code == MRW_E_RESERVED) {
        add_result(&doctor, HEALTH_NOTE, "records", "the current directory is not a workspace",
                   "run `mrw doctor` in a project directory to check its workspace");
    } else {
        add_result(&doctor, HEALTH_PROBLEM, "records", cause.message, cause.hint);
    }

    /* Provider availability does not depend on the workspace, so an empty one is sufficient. */
    AUTO_CONFIG struct config *config =
        config_new("/", &(struct user_dirs){.state_dir = "/dev/null"});
    AUTO_POLICY struct policy *policy =
        config ? policy_new(config, &(mrw_caller){MRW_MODE_READ_ONLY, nullptr}, &cause) : nullptr;
    AUTO_GRANTS struct grants empty_grants = {};
    if (!policy || grants_compute(policy, &empty_grants, &cause) < 0)
        return fail_memory(err);
    check_providers(&doctor, &empty_grants, false);
    return diagnosis->arena.failed ? fail_memory(err) : 0;
}

void diagnosis_clear(struct diagnosis *diagnosis)
{
    arena_clear(&diagnosis->arena);
}
