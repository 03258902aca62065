#include <string.h>

#include "base/path.h"
#include "cli/operands.h"
#include "cli/output.h"
#include "cli/unreached_commands.h"
#include "config/marker.h"
#include "config/path_info.h"
#include "hosts/agent/state_directory.h"
#include "lib/registry.h"

/* Searches upward from the cwd, or checks -w, for the directory that was renamed from `source`,
 * which invocation_get_workspace() would reject. Falls back to the current primary. */
static int find_new_primary(struct invocation *invocation, const struct config *source,
                            char primary[PATH_MAX], struct error *err)
{
    const char *named_primary = invocation_get_named_primary(invocation);
    char path[PATH_MAX];
    struct path_info start;

    if (expand_path_operand(path, named_primary ? named_primary : ".", err) < 0 ||
        path_info_read_directory(path, &start, err) < 0)
        return -1;
    path_copy(primary, start.canonical);
    do {
        if (marker_find_former_path(&source->user_dirs, primary, MARKER_REGISTERED, path) &&
            strcmp(path, source->primary) == 0)
            return 0;
    } while (!named_primary && path_strip_name(primary));

    mrw_workspace *workspace = invocation_get_workspace(invocation, err);
    return workspace ? path_copy(primary, mrw_workspace_primary(workspace)) : -1;
}

/* Tries the unresolved path first, because `operand` may now contain a symlink to the new path. */
static struct config *fetch_source_config(struct client *client, const char *operand,
                                          struct error *err)
{
    char literal[PATH_MAX], resolved[PATH_MAX];

    if (expand_path_operand(literal, operand, err) < 0)
        return nullptr;
    if (path_resolve(resolved, literal, false) < 0 || path_normalize(literal, literal) < 0)
        return fail_errno_null(err, "cannot resolve %s", operand);
    AUTO_CONFIG struct config *source = client_fetch_config(client, literal, nullptr, err);
    return source && config_is_empty(source) ? client_fetch_config(client, resolved, nullptr, err)
                                             : TAKE(source);
}

static int run_relocate(struct invocation *invocation, struct error *err)
{
    char primary[PATH_MAX];

    AUTO_CLIENT struct client *client = client_new(nullptr, err);
    AUTO_CONFIG struct config *source =
        client ? fetch_source_config(client, invocation->operands[0], err) : nullptr;
    if (!source || find_new_primary(invocation, source, primary, err) < 0)
        return -1;
    AUTO_JSON cJSON *params = params_request_report(
        params_put(params_put(cJSON_CreateObject(), "primary", json_create_text(primary)), "from",
                   json_create_text(source->primary)));
    if (!params)
        return fail_memory(err);
    AUTO_JSON cJSON *result = client_call(client, "relocate", params, err);
    AUTO_CONFIG struct config *destination =
        result ? client_fetch_config(client, primary, nullptr, err) : nullptr;
    int moved_state = destination ? agent_state_relocate(source, destination, err) : -1;
    if (moved_state < 0)
        return -1;
    if (config_is_empty(source) && !moved_state) {
        fail(err, MRW_E_NOT_FOUND, "%s has no records and no agent state", source->primary);
        return hint(err, "see the stored workspaces with: mrw list --all");
    }
    if (!invocation->json)
        printf("relocated %s to %s\n", ESCAPED(source->primary), ESCAPED(primary));
    else if (print_json(params_put(cJSON_Duplicate(result, true), "agentState",
                                   cJSON_CreateBool(moved_state)),
                        err) < 0)
        return -1;
    return report_unreached(invocation, result, (const char *[]){primary, source->primary, nullptr},
                            err);
}

const struct command command_relocate = {
    .name = "relocate",
    .operands = {"OLD_PRIMARY", .min = 1, .max = 1, .kind = VALUE_DIRECTORY},
    .summary = "move a renamed workspace's records to its new primary",
    .description =
        "Moves the records and the agent state of the workspace whose primary was OLD_PRIMARY to "
        "the current primary. Paths inside the renamed directory are rewritten, even if it is "
        "an ancestor of the primary. Records that the current primary already has are kept.",
    .example = "mv shop store && cd store && mrw relocate ../shop",
    .options = OPTIONS(&option_json),
    .run = run_relocate,
};
