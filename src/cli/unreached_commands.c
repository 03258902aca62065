#include "cli/unreached_commands.h"

#include <poll.h>

#include "base/file.h"
#include "base/string_list.h"
#include "cli/output.h"
#include "cli/prompt.h"
#include "lib/registry.h"
#include "protocol/unreached.h"

constexpr int PRINTED_ENTRIES_MAX = 10;
constexpr int EXIT_TIMEOUT_MS = 2000;
constexpr int RECHECK_INTERVAL_MS = 20;

cJSON *params_request_report(cJSON *params)
{
    return params_put(params, REPORT_UNREACHED_KEY, cJSON_CreateTrue());
}

/* Prints the entries whose "keepsAccess" equals `keeps_access`. */
static void print_entries(const cJSON *result, bool keeps_access)
{
    int count = 0;

    for (const cJSON *entry = unreached_get_first(result); entry; entry = entry->next) {
        AUTO_BUFFER struct string_buffer text = {};
        if (json_is_true(entry, "keepsAccess") != keeps_access || ++count > PRINTED_ENTRIES_MAX)
            continue;
        unreached_describe_entry(entry, &text);
        print_notice("%s: %s", json_get_string_or_empty(entry, "path"), text.data ?: "");
    }
    if (count > PRINTED_ENTRIES_MAX)
        print_notice("and %d more; list the running commands with: mrw ps --all",
                     count - PRINTED_ENTRIES_MAX);
}

/* Returns an array of the identified processes that keep access, or nullptr. */
static cJSON *list_holder_pids(const cJSON *result)
{
    AUTO_JSON cJSON *pids = cJSON_CreateArray();

    for (const cJSON *entry = unreached_get_first(result); entry; entry = entry->next)
        if (unreached_get_pid(entry) > 0 && unreached_is_first_of_process(result, entry) &&
            !json_push(pids, cJSON_CreateNumber(unreached_get_pid(entry))))
            return nullptr;
    return TAKE(pids);
}

/* Returns a result whose entries are those that now keep access to `paths`. */
static cJSON *recheck_paths(struct client *client, const char *const primaries[],
                            char *const paths[], struct error *err)
{
    AUTO_JSON cJSON *merged = cJSON_CreateObject();
    cJSON *entries = cJSON_AddArrayToObject(merged, "unreached");

    for (; *primaries; primaries++) {
        AUTO_JSON cJSON *params = params_request_report(
            params_put(build_list_params("paths", paths), "primary", json_create_text(*primaries)));
        if (!params || !entries)
            return fail_memory_null(err);
        AUTO_JSON cJSON *result = client_call(client, "enforce", params, err);
        if (!result)
            return nullptr;
        for (const cJSON *entry = unreached_get_first(result); entry; entry = entry->next)
            if (!json_push(entries, cJSON_Duplicate(entry, true)))
                return fail_memory_null(err);
    }
    return TAKE(merged);
}

/* Uses one request, so that a holder that descends from another gets the signal only once. */
static int signal_entries(struct client *client, const cJSON *result, const char *signal_name,
                          struct error *err)
{
    AUTO_JSON cJSON *params = params_put(cJSON_CreateObject(), "pids", list_holder_pids(result));
    if (!json_put_string(params, "signal", signal_name))
        return fail_memory(err);
    AUTO_JSON cJSON *response = client_call(client, "kill", params, err);
    return response || err->code == MRW_E_NOT_FOUND ? 0 : -1;
}

/* Signals the processes that a new check finds, since a pid may have been reused during the prompt.
 * Returns 0 once a check finds none. */
static int stop_commands(const cJSON *result, const char *const primaries[], struct error *err)
{
    static const char *const signal_names[] = {"TERM", "KILL"};
    AUTO_STRING_LIST struct string_list paths = {};

    for (const cJSON *entry = unreached_get_first(result); entry; entry = entry->next) {
        const char *path = json_get_string_or_empty(entry, "path");
        if (json_is_true(entry, "keepsAccess") && !strlist_contains(&paths, path))
            strlist_add(&paths, path);
    }
    if (paths.arena.failed)
        return fail_memory(err);
    AUTO_CLIENT struct client *client = client_new(nullptr, err);
    int64_t deadline = 0;

    for (size_t step = 0; client; poll(nullptr, 0, RECHECK_INTERVAL_MS)) {
        AUTO_JSON cJSON *remaining = recheck_paths(client, primaries, paths.items, err);
        if (!remaining || unreached_check(remaining, err) == 0)
            return remaining ? 0 : -1;
        if (get_monotonic_ms() < deadline)
            continue;
        if (step == COUNT_OF(signal_names) ||
            signal_entries(client, remaining, signal_names[step], err) < 0)
            break;
        step++;
        deadline = get_monotonic_ms() + EXIT_TIMEOUT_MS;
    }
    return -1;
}

int report_unreached(const struct invocation *invocation, const cJSON *result,
                     const char *const primaries[], struct error *err)
{
    if (json_is_true(result, "unlisted"))
        print_notice("running commands keep their grants, and cannot be listed on this platform");
    print_entries(result, false);
    print_entries(result, true);
    if (unreached_check(result, err) == 0)
        return 0;

    /* The message would repeat the entries. */
    AUTO_JSON cJSON *pids = list_holder_pids(result);
    int count = cJSON_GetArraySize(pids);
    char subject[32] = "this process";
    if (count > 1)
        snprintf(subject, sizeof(subject), "these %d processes", count);
    snprintf(err->message, sizeof(err->message), "the change is stored, but %s keep%s access",
             subject, count > 1 ? "" : "s");
    if (count > 0 && can_prompt(invocation) &&
        prompt_confirmation("Stop the processes that keep access?") &&
        stop_commands(result, primaries, err) == 0) {
        puts("stopped");
        return 0;
    }
    /* With --json, stdout already has the result. */
    add_workspace_to_hint(invocation, err);
    return report_command_error(err, false);
}
