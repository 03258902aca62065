#include "hosts/claude/hook.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "config/transient_record.h"
#include "fence/access_check.h"
#include "hosts/claude/hook_settings.h"
#include "hosts/claude/shell_command.h"
#include "policy/exposure.h"

static const char OUTDATED_SETTINGS[] =
    "the hook's settings are outdated, so inline commands in skills and git worktree operations "
    "run unconfined; merge the output of `mrw hook claude --settings` into ~/.claude/settings.json "
    "and restart Claude Code";

int claude_set_output(const struct claude_event *event, cJSON *reply, const char *key, cJSON *value,
                      struct error *err)
{
    cJSON *output = json_get(reply, "hookSpecificOutput");
    if (!output) {
        output = cJSON_AddObjectToObject(reply, "hookSpecificOutput");
        if (!json_put_string(output, "hookEventName", EVENT_NAMES[event->kind]))
            output = nullptr;
    }
    return json_put(output, key, value) ? 0 : fail_memory(err);
}

int claude_add_user_message(cJSON *reply, const char *line, struct error *err)
{
    AUTO_BUFFER struct string_buffer message = {};
    const char *previous = json_get_string(reply, "systemMessage");
    buffer_printf(&message, "%s%smrw: ", previous ? previous : "", previous ? "\n" : "");
    buffer_append_escaped(&message, line);
    cJSON_DeleteItemFromObjectCaseSensitive(reply, "systemMessage");
    bool ok = !message.failed && json_put_string(reply, "systemMessage", message.data);
    return ok ? 0 : fail_memory(err);
}

static int set_decision(const struct claude_event *event, cJSON *reply, const char *decision,
                        const char *reason, struct error *err)
{
    if (claude_set_output(event, reply, "permissionDecision", cJSON_CreateString(decision), err) <
        0)
        return -1;
    return claude_set_output(event, reply, "permissionDecisionReason", cJSON_CreateString(reason),
                             err);
}

int claude_require_approval(const struct claude_event *event, cJSON *reply, const char *reason,
                            struct error *err)
{
    if (json_get(json_get(reply, "hookSpecificOutput"), "permissionDecision"))
        return 0;
    AUTO_BUFFER struct string_buffer message = {};
    buffer_append(&message, "mrw: ");
    buffer_append_escaped(&message, reason);
    return message.failed ? fail_memory(err) : set_decision(event, reply, "ask", message.data, err);
}

int claude_report_outdated_settings(cJSON *reply, struct error *err)
{
    return claude_has_current_settings() ? 0
                                         : claude_add_user_message(reply, OUTDATED_SETTINGS, err);
}

/* Claude Code writes plans to CONFIG/plans, and memory to CONFIG/projects/PROJECT/memory beside the
 * transcript, with its file tools. If `path` is in one of these, adds an allowance for it. */
static int allow_plans_and_memory(const struct claude_event *event, struct config *config,
                                  const char *path, struct error *err)
{
    const char *override = getenv("CLAUDE_CONFIG_DIR");
    char claude_home[PATH_MAX], projects[PATH_MAX], directory[PATH_MAX], canonical[PATH_MAX];
    if (path_expand_argument(claude_home, override && *override ? override : "~/.claude") < 0 ||
        path_join(projects, claude_home, "projects") < 0 ||
        path_join(directory, claude_home, "plans") < 0)
        return 0;
    if (!path_is_below(path, directory) &&
        (path_normalize(directory, event->transcript) < 0 || !path_strip_name(directory) ||
         !path_is_below(directory, projects) || path_join(directory, directory, "memory") < 0 ||
         !path_is_below(path, directory)))
        return 0;
    if (make_directories(directory, 0700) < 0 || path_resolve(canonical, directory, false) < 0)
        return fail_errno(err, "cannot create %s", directory);
    return config_add_transient_record(config, MRW_KIND_ALLOWANCE, canonical) ? 0
                                                                              : fail_memory(err);
}

static int check_file_access(const struct policy_ref *ref, const struct claude_event *event,
                             cJSON *reply, struct error *err)
{
    char normalized[PATH_MAX];
    if (*event->path != '/' || path_normalize(normalized, event->path) < 0)
        return set_decision(event, reply, "deny", "mrw: expected an absolute file path", err);

    AUTO_CONFIG struct config *config = config_copy(ref->config);
    if (!config)
        return fail_memory(err);
    if (allow_plans_and_memory(event, config, normalized, err) < 0)
        return -1;
    AUTO_POLICY struct policy *policy = policy_new(config, &(mrw_caller){.tool = event->tool}, err);
    if (!policy)
        return -1;
    /* Claude Code resolves ".." lexically and the kernel follows symlinks, so both are checked. */
    if (fence_check(policy, normalized, nullptr, err) == 0 &&
        (strcmp(normalized, event->path) == 0 ||
         fence_check(policy, event->path, nullptr, err) == 0))
        return 0;
    if (err->code != MRW_E_DENIED)
        return -1;
    char reason[2 * ERROR_TEXT_MAX + 64];
    snprintf(reason, sizeof reason, "mrw: %s: %s%s%s", error_code_get_name(err->code), err->message,
             *err->hint ? ". The user can grant access: " : "", err->hint);
    return set_decision(event, reply, "deny", reason, err);
}

static int confine_command(mrw_workspace *workspace, const struct policy_ref *ref,
                           const struct claude_event *event, cJSON *reply, struct error *err)
{
    const char *executable = workspace_get_executable(workspace, err);
    if (!executable)
        return -1;
    if (sandbox_can_modify(ref->policy, executable)) {
        fail(err, MRW_E_SANDBOX_UNAVAILABLE, "a command of this workspace could replace %s",
             executable);
        return hint(err, "install mrw outside the workspace, and use that copy in the hook");
    }

    AUTO_BUFFER struct string_buffer command = {};
    claude_append_confined_command(event, executable, ref->config->primary, &command);
    AUTO_JSON cJSON *input = cJSON_Duplicate(json_get(event->json, "tool_input"), true);
    cJSON_DeleteItemFromObjectCaseSensitive(input, "command");
    if (command.failed || !json_put_string(input, "command", command.data))
        return fail_memory(err);
    if (claude_set_output(event, reply, "updatedInput", TAKE(input), err) < 0)
        return -1;

    /* The permission rule for the hook's `mrw run` must not approve one that the model wrote. */
    if (claude_command_has_executable(event->command, executable))
        return claude_require_approval(event, reply, "this command runs mrw itself", err);
    return 0;
}

/* Claude Code reloads its settings when they change, and they can disable this hook. */
static int block_settings_reload(const struct policy_ref *ref, const struct claude_event *event,
                                 cJSON *reply, struct error *err)
{
    if (strcmp(event->source, "project_settings") != 0 &&
        strcmp(event->source, "local_settings") != 0 &&
        (!event->path || !sandbox_can_modify(ref->policy, event->path)))
        return 0;
    bool ok = json_put_string(reply, "decision", "block") &&
              json_put_string(reply, "reason",
                              "mrw: a confined command may have changed these settings; "
                              "review them, and restart Claude Code to apply them");
    return ok ? 0 : fail_memory(err);
}

int claude_enforce_policy(mrw_workspace *workspace, const struct claude_event *event, cJSON *reply,
                          struct error *err)
{
    ENSURE_ERROR(err);
    /* The user's policy has no cap, so it includes each path that any tool can write. */
    AUTO_POLICY_REF struct policy_ref ref = {};
    if (workspace_get_policy(workspace, &(mrw_caller){.tool = MRW_TOOL_USER}, &ref, err) < 0)
        return -1;
    if (event->kind == EVENT_CONFIG_CHANGE)
        return block_settings_reload(&ref, event, reply, err);

    switch (event->tool_kind) {
    case TOOL_WRITER:
        return check_file_access(&ref, event, reply, err);
    case TOOL_SHELL:
        return confine_command(workspace, &ref, event, reply, err);
    case TOOL_FOREIGN_SHELL:
        return set_decision(event, reply, "deny", "mrw: this shell cannot be confined; use Bash",
                            err);
    case TOOL_DEFINITION:
    case TOOL_WORKTREE:
        if (claude_has_current_settings())
            return 0;
        return claude_require_approval(event, reply, OUTDATED_SETTINGS, err);
    case TOOL_UNCHECKED:
        return 0;
    default:
        return claude_require_approval(
            event, reply,
            "this tool call cannot be confined and may write outside the "
            "workspace's grants, so it requires the user's approval",
            err);
    }
}
