#include <string.h>

#include "cli/command_access.h"
#include "cli/operands.h"
#include "cli/output.h"
#include "sandbox/environment.h"
#include "sandbox/process/tag.h"

/* `denial` is nullptr if the path is writable by `rule`. */
static cJSON *encode_decision(const char *operand, const struct access_decision *decision,
                              const char *rule, const struct error *denial)
{
    AUTO_JSON cJSON *object = cJSON_CreateObject();

    bool ok = json_put_string(object, "path", operand) &&
              json_put_string(object, "resolvedPath", *decision->path ? decision->path : nullptr) &&
              json_put_bool(object, "writable", !denial) &&
              json_put_string(object, "rule", denial ? denial->rule : rule);
    if (denial)
        ok = ok && json_put_string(object, "code", error_code_get_name(denial->code)) &&
             json_put_string(object, "message", denial->message) &&
             json_put_string(object, "hint", denial->hint);
    else
        ok = ok && json_put_string(object, "grantedBy", decision->rule_path);
    return ok ? TAKE(object) : nullptr;
}

/* Inside a command, the check is about that command, unless an option selects another caller or
 * workspace. If it is, sets `invocation->caller` to the command's mode and tool. */
static bool select_calling_command(struct invocation *invocation, mrw_workspace *workspace)
{
    const char *primary = getenv("MRW_WORKSPACE");

    if (option_get_value(invocation, &option_mode) || option_get_value(invocation, &option_tool) ||
        (option_get_value(invocation, &option_workspace) &&
         (!primary || strcmp(primary, mrw_workspace_primary(workspace)) != 0)))
        return false;
    return environment_read_caller(&invocation->caller) ||
           process_tag_read(0, &(struct process_tag){});
}

static int run_check(struct invocation *invocation, struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};
    AUTO_JSON cJSON *report = cJSON_CreateObject();
    cJSON *results = cJSON_AddArrayToObject(report, "paths");
    bool all_writable = true;

    if (!invocation_get_workspace(invocation, err))
        return -1;
    bool is_inside = select_calling_command(invocation, invocation->workspace);
    if (invocation_get_policy(invocation, &ref, err) < 0)
        return -1;
    for (char **operand = invocation->operands; *operand; operand++) {
        char path[PATH_MAX];
        struct access_decision decision;

        if (expand_path_operand(path, *operand, err) < 0)
            return -1;
        const char *rule = nullptr;
        if (is_inside)
            rule = check_command_access(ref.policy, *operand, path, &decision, err);
        else if (fence_check(ref.policy, path, &decision, err) == 0)
            rule = rule_get_name(decision.rule);
        bool writable = rule;
        all_writable &= writable;
        if (!writable)
            add_workspace_to_hint(invocation, err);
        if (invocation->json) {
            if (!json_push(results,
                           encode_decision(*operand, &decision, rule, writable ? nullptr : err)))
                return fail_memory(err);
        } else if (writable) {
            print_styled(stdout, STYLE_SUCCESS, "writable");
            printf(": %s (rule: %s %s)\n", ESCAPED(decision.path), rule,
                   ESCAPED(decision.rule_path));
        } else {
            print_error(err);
        }
    }
    bool ok = json_put_bool(report, "writable", all_writable);
    if (invocation->json && print_json(ok ? TAKE(report) : nullptr, err) < 0)
        return -1;
    return all_writable ? 0 : 1;
}

const struct command command_check = {
    .name = "check",
    .operands = {"PATH...", .min = 1, .max = UNLIMITED, .kind = VALUE_FILE},
    .summary = "report whether a path is writable, and by which rule",
    .description = "Prints whether each PATH is writable, the rule that applies and, for a denial, "
                   "the command that would allow the write. Symlinks are followed, and PATH need "
                   "not exist. The exit status is 0 if all paths are writable, else 1.\n\n"
                   "Inside a command, it reports what that command can write, in its own mode and "
                   "tool, unless --mode, --tool or another workspace is specified. "
                   "The rule is `command` where the command's sandbox differs from the workspace's "
                   "current policy.",
    .example = "mrw check ../other/notes.txt",
    .options = OPTIONS(&option_mode, &option_tool, &option_json),
    .run = run_check,
};
