#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "cli/command.h"
#include "cli/table.h"
#include "hosts/agent/launch.h"
#include "hosts/agent/monitor.h"
#include "policy/exposure.h"
#include "sandbox/environment.h"
#include "sandbox/process/relay.h"

static const struct option_spec option_dry_run = {
    "dry-run", .help = "only print the command line, environment and grants"};
static const struct option_spec option_writable_settings = {
    "writable-settings", .help = "allow the agent to modify its settings files inside a root"};

static const char CLAUDE_PROFILE[] = {
#embed "../data/agents/claude.json"
};
static const char CODEX_PROFILE[] = {
#embed "../data/agents/codex.json"
};

static bool is_profile_name(const char *name)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    return *name && *name != '.' && strlen(name) <= 64 && !name[strspn(name, allowed)];
}

static int parse_user_profile(mrw_workspace *workspace, const char *path,
                              const struct string_buffer *bytes, struct agent_profile *profile,
                              struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};
    if (workspace_get_policy(workspace, &(mrw_caller){.tool = MRW_TOOL_USER}, &ref, err) < 0)
        return -1;
    if (sandbox_can_modify(ref.policy, path)) {
        fail(err, MRW_E_DENIED, "the profile %s is writable by this workspace", path);
        return hint(err, "move the profile out of the workspace, or `mrw protect` its directory");
    }
    if (agent_profile_parse(bytes->data, bytes->length, profile, err) < 0)
        return fail(err, err->code, "%s: %s", path, err->message);
    return 0;
}

/* Loads the user's profile `name`, or the built-in one if that file does not exist. */
static int load_profile(mrw_workspace *workspace, const char *name, struct agent_profile *profile,
                        struct error *err)
{
    if (!is_profile_name(name))
        return fail(err, MRW_E_USAGE, "invalid agent name \"%s\"; try claude or codex", name);
    char file[128], path[PATH_MAX];
    snprintf(file, sizeof file, "agents/%s.json", name);
    if (path_get_xdg_directory(path, "XDG_CONFIG_HOME", ".config") < 0 ||
        path_join(path, path, file) < 0)
        return fail_errno(err, "cannot locate the profile directory");

    AUTO_BUFFER struct string_buffer bytes = {};
    if (read_file_at(AT_FDCWD, path, PROFILE_BYTES_MAX, &bytes) == 0)
        return parse_user_profile(workspace, path, &bytes, profile, err);
    if (errno == EFBIG)
        return fail(err, MRW_E_TOO_LARGE, "%s exceeds %d bytes", path, PROFILE_BYTES_MAX);
    if (errno != ENOENT)
        return fail_errno(err, "cannot read %s", path);

    if (strcmp(name, "claude") == 0)
        return agent_profile_parse(CLAUDE_PROFILE, sizeof(CLAUDE_PROFILE), profile, err);
    if (strcmp(name, "codex") == 0)
        return agent_profile_parse(CODEX_PROFILE, sizeof(CODEX_PROFILE), profile, err);
    fail(err, MRW_E_NOT_FOUND, "unknown agent %s", name);
    return hint(err, "use claude or codex, or create an agent profile in %s", path);
}

/* An agent uses its cwd as the project directory, so the cwd must be within `primary`. */
static int enter_primary(const char *primary, char cwd[PATH_MAX], struct error *err)
{
    if (getcwd(cwd, PATH_MAX) && path_is_within(cwd, primary))
        return 0;
    if (chdir(primary) < 0 || setenv("PWD", primary, 1) < 0 || path_copy(cwd, primary) < 0)
        return fail_errno(err, "cannot change directory to %s", primary);
    return 0;
}

static cJSON *encode_grants(const struct grant_list *grants)
{
    AUTO_JSON cJSON *array = cJSON_CreateArray();
    for (size_t i = 0; i < grants->count; i++) {
        cJSON *item = cJSON_CreateObject();
        if (!json_push(array, item) || !json_put_string(item, "path", grants->items[i].path) ||
            !json_put_string(item, "rule", rule_get_name(grants->items[i].kind)))
            return nullptr;
    }
    return TAKE(array);
}

static const char *get_provider_name(const struct agent_launch *launch)
{
    return launch->selection.provider ? launch->selection.provider->name : "none";
}

static int print_plan_json(const struct agent_launch *launch, const struct string_list *environment,
                           struct error *err)
{
    AUTO_JSON cJSON *plan = cJSON_CreateObject();
    bool ok = json_put(plan, "argv", json_create_string_array(launch->argv.items)) &&
              json_put(plan, "environment", json_create_string_array(environment->items)) &&
              json_put_string(plan, "provider", get_provider_name(launch)) &&
              json_put(plan, "gaps", json_create_string_array(launch->selection.gaps.items)) &&
              json_put_string(plan, "state", launch->state.path) &&
              json_put(plan, "allows", encode_grants(&launch->grants.allows)) &&
              json_put(plan, "denies", encode_grants(&launch->grants.denies)) &&
              json_put_string(plan, "context", launch->context.data);
    return print_json(ok ? TAKE(plan) : nullptr, err);
}

static void add_rows(struct table *table, const char *heading, char *const values[])
{
    for (size_t i = 0; values && values[i]; i++) {
        table_add_cell(table, STYLE_BOLD, "%s", i ? "" : heading);
        table_add_cell(table, STYLE_PLAIN, "%s", values[i]);
        table_end_row(table);
    }
}

static void add_grant_rows(struct table *table, const char *heading,
                           const struct grant_list *grants, const char *state_path)
{
    for (size_t i = 0; i < grants->count; i++) {
        const struct grant *grant = &grants->items[i];
        table_add_cell(table, STYLE_BOLD, "%s", i ? "" : heading);
        bool is_state = strcmp(grant->path, state_path) == 0;
        table_add_cell(table, STYLE_PLAIN, "%s (%s)", grant->path,
                       is_state ? "the agent's state" : rule_get_name(grant->kind));
        table_end_row(table);
    }
}

static int print_plan(const struct agent_launch *launch, bool json, struct error *err)
{
    extern char **environ;
    AUTO_STRING_LIST struct string_list environment = {};
    if (sandbox_get_environment_changes(&launch->grants, environ, &environment, err) < 0)
        return -1;
    for (size_t i = 0; i < launch->variables.count; i++)
        strlist_add(&environment, launch->variables.items[i]);
    AUTO_FREE char *line = format_shell_command(launch->argv.items);
    if (environment.arena.failed || !line)
        return fail_memory(err);
    if (json)
        return print_plan_json(launch, &environment, err);

    AUTO_TABLE struct table table = {};
    add_rows(&table, "command", (char *[]){line, nullptr});
    add_rows(&table, "environment", environment.items);
    add_grant_rows(&table, "writable", &launch->grants.allows, launch->state.path);
    add_grant_rows(&table, "except", &launch->grants.denies, launch->state.path);
    add_rows(&table, "provider", (char *[]){(char *)get_provider_name(launch), nullptr});
    add_rows(&table, "not enforced", launch->selection.gaps.items);
    return table_print(&table, err);
}

static void print_notices(struct agent_launch *launch)
{
    for (size_t i = 0; i < launch->notices.count; i++)
        print_notice("%s", launch->notices.items[i]);
    strlist_clear(&launch->notices);
}

/* Returns the agent's exit status, or raises the signal that terminated it. */
static int start_agent(struct agent_launch *launch, const char *provider, struct error *err)
{
    if (agent_state_populate(&launch->state, launch->context.data, err) < 0)
        return -1;
    int failed_status = STATUS_SANDBOX_FAILED;
    int status = agent_launch_run(launch, provider, &failed_status, err);
    if (status < 0) {
        if (failed_status == STATUS_NOT_FOUND)
            hint(err, "install the agent, or add its directory to $PATH");
        print_error(err);
        /* exit() handlers are unsafe in a partially confined child process. */
        _exit(failed_status);
    }
    print_notices(launch);
    return relay_wait_status(status);
}

static int run_agent(struct invocation *invocation, struct error *err)
{
    AUTO_AGENT_PROFILE struct agent_profile profile = {};
    char cwd[PATH_MAX];
    struct launch_request request = {
        .name = invocation->operands[0],
        .profile = &profile,
        .arguments = invocation->operands + 1,
        .cwd = cwd,
        /* All of an agent's tools share one sandbox, so the strictest cap applies. */
        .caller = {invocation->caller.mode, option_get_value(invocation, &option_tool)},
        .sandbox = invocation_get_sandbox_options(invocation),
        .writable_settings = option_get_value(invocation, &option_writable_settings),
    };
    AUTO_LAUNCH struct agent_launch launch = {};
    mrw_workspace *workspace = invocation_get_workspace(invocation, err);
    if (!workspace || load_profile(workspace, request.name, &profile, err) < 0 ||
        enter_primary(mrw_workspace_primary(workspace), cwd, err) < 0 ||
        agent_launch_prepare(workspace, &request, &launch, err) < 0)
        return -1;
    print_notices(&launch);
    if (option_get_value(invocation, &option_dry_run))
        return print_plan(&launch, invocation->json, err);

    /* Disconnect, so that the daemon's idle timeout can expire while the agent runs. */
    mrw_workspace_close(TAKE(invocation->workspace));
    return start_agent(&launch, request.sandbox.provider, err);
}

const struct command command_agent = {
    .name = "agent",
    .operands = {"NAME [-- ARG...]", .min = 1, .max = UNLIMITED, .choices = "claude codex"},
    .summary = "start a coding agent, confined to the workspace",
    .description =
        "Starts Claude Code (claude) or Codex (codex) confined to the workspace, with the roots "
        "and "
        "their instructions in its context. Arguments after -- are passed to the agent. Its "
        "built-in "
        "sandbox is disabled, because it cannot be nested; its approval settings are unchanged.\n\n"
        "The agent has a separate state directory for each workspace, with your credentials and "
        "settings, so it cannot modify the settings that it uses without mrw. A profile in "
        "~/.config/mrw/agents/NAME.json adds an agent or replaces a built-in one.",
    .example = "mrw agent claude\n"
               "mrw agent codex -- exec 'rename the type in every root'\n"
               "mrw agent claude --dry-run",
    .options = OPTIONS(&option_dry_run, &option_json, &option_mode, &option_tool, &option_provider,
                       &option_require_full, &option_writable_settings),
    .failure_status = STATUS_SANDBOX_FAILED,
    .run = run_agent,
};
