#include "cli/mutation.h"

#include <string.h>

#include "base/utf8.h"
#include "cli/unreached_commands.h"
#include "config/path_rules.h"

const struct option_spec option_accept_redirect = {
    "accept-redirect", .help = "update a redirected record to the current target of its path"};
const struct option_spec option_remove = {"remove", .help = "remove the entries instead"};

const char *get_changed_path(const cJSON *record)
{
    const char *path = json_get_string(record, "recordedPath") ?: json_get_string(record, "path");
    return path ?: "an invalid record";
}

/* For a cap, `record` is a string that contains the tool name. */
static void print_change(const char *label, const cJSON *record)
{
    const char *access = json_get_string(record, "access");

    printf("%s %s", label, ESCAPED(cJSON_GetStringValue(record) ?: get_changed_path(record)));
    if (access && strcmp(access, access_get_name(MRW_ACCESS_INHERIT)) != 0)
        printf(" (%s)", ESCAPED(access));
    putchar('\n');
}

cJSON *send_mutation(struct invocation *invocation, cJSON *params, const char *label,
                     struct error *err)
{
    char cwd[PATH_MAX];

    if (getcwd(cwd, sizeof(cwd)) && utf8_is_valid(cwd, strlen(cwd)))
        params = params_put(params, "cwd", json_create_text(cwd));
    if (option_get_value(invocation, &option_accept_redirect))
        params = params_put(params, "acceptRedirect", cJSON_CreateTrue());
    if (!invocation_get_workspace(invocation, err)) {
        cJSON_Delete(params);
        return nullptr;
    }

    AUTO_JSON cJSON *result = workspace_call(invocation->workspace, invocation->command->name,
                                             params_request_report(params), err);
    if (!result && label && invocation->operand_count > 1 && err->code != MRW_E_OUTCOME_UNKNOWN &&
        err->code != MRW_E_NO_MEMORY && err->code != MRW_E_REVOCATION_INCOMPLETE) {
        size_t length = strlen(err->message);
        snprintf(err->message + length, sizeof(err->message) - length, "; nothing was changed");
    }
    if (!result || (invocation->json && print_json(cJSON_Duplicate(result, true), err) < 0))
        return nullptr;

    const cJSON *changed = json_get(result, "changed");
    if (!changed)
        return fail_null(err, MRW_E_DAEMON_UNAVAILABLE, "the daemon's response lacks \"changed\"");
    if (label && !invocation->json)
        for (const cJSON *record = changed->child; record; record = record->next)
            print_change(label, record);
    return TAKE(result);
}

int finish_mutation(const struct invocation *invocation, const cJSON *result, struct error *err)
{
    const char *primaries[] = {mrw_workspace_primary(invocation->workspace), nullptr};
    return report_unreached(invocation, result, primaries, err);
}

int update_list(struct invocation *invocation, const char *key, char *const entries[],
                const char *const labels[2], struct error *err)
{
    bool removing = option_get_value(invocation, &option_remove);

    AUTO_JSON cJSON *result = send_mutation(
        invocation, build_toggle_params(key, entries, !removing), labels[removing], err);
    return result ? finish_mutation(invocation, result, err) : -1;
}

int set_root_field(struct invocation *invocation, const char *key, cJSON *value, const char *label,
                   struct error *err)
{
    char buffer[PATH_MAX];

    cJSON *params =
        build_root_params(get_record_reference(buffer, invocation->operands[0]), key, value);
    AUTO_JSON cJSON *result = send_mutation(invocation, params, nullptr, err);
    if (result && !invocation->json)
        printf("%s %s%s\n", ESCAPED(get_changed_path(json_get(result, "changed")->child)), label,
               ESCAPED(invocation->operands[1] ?: ""));
    return result ? finish_mutation(invocation, result, err) : -1;
}

void print_shared_temp_notice(const struct config *config, const char *path, const char *verb)
{
    const char *directory = find_shared_temp_directory(config, path);
    if (directory)
        print_notice("%s %s writable anyway, since workspace-write grants all of %s", path, verb,
                     directory);
}
