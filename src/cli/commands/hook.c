/* mrw hook claude: reads one event, finds its workspace, and prints the response. Only exit status
 * 2 makes Claude Code block the tool call, so every failure exits with that status. */
#include <signal.h>
#include <string.h>

#include "base/file.h"
#include "base/os.h"
#include "cli/command.h"
#include "cli/output.h"
#include "hosts/claude/hook.h"
#include "hosts/claude/hook_settings.h"
#include "hosts/claude/project_binding.h"
#include "hosts/claude/session_state.h"
#include "hosts/claude/worktree.h"

constexpr int STATUS_BLOCK = 2;
constexpr int TIMEOUT_SECONDS = 30; /* below Claude Code's timeout, which allows the call */

static const struct option_spec option_settings = {
    "settings", .help = "print the Claude Code settings that install the hook"};

static void handle_fatal_signal(int signal_number)
{
    const char *message = signal_number == SIGALRM
                              ? "mrw: unresponsive: the hook timed out; try `mrw doctor`\n"
                              : "mrw: io: the hook was terminated by a signal\n";
    (void)!write(STDERR_FILENO, message, strlen(message));
    _exit(STATUS_BLOCK);
}

static void install_signal_handlers(void)
{
    static const int fatal_signals[] = {SIGABRT, SIGALRM, SIGBUS,  SIGFPE,  SIGHUP, SIGILL,
                                        SIGINT,  SIGQUIT, SIGSEGV, SIGTERM, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        signal(fatal_signals[i], handle_fatal_signal);
    signal(SIGPIPE, SIG_IGN);
    alarm(TIMEOUT_SECONDS);
}

static int print_settings(struct error *err)
{
    char executable[PATH_MAX];
    if (os_get_executable_path(executable) < 0)
        return fail_errno(err, "cannot get the path of the mrw executable");
    AUTO_JSON cJSON *settings = claude_create_settings(executable);
    AUTO_FREE char *text = cJSON_Print(settings);
    if (!text)
        return fail_memory(err);
    puts(text);
    return 0;
}

static int bind_project(const struct config *config, const char *project, const char *bound_primary,
                        cJSON *reply, struct error *err)
{
    char line[2 * PATH_MAX + 64];
    snprintf(line, sizeof line, "the workspace is now %s, and no longer %s", config->primary,
             bound_primary);
    if (*bound_primary && claude_add_user_message(reply, line, err) < 0)
        return -1;
    return project_binding_write(config->user_dirs.state_dir, project, config->primary, err);
}

/* Returns the workspace that was bound to the project directory at session start, so that neither
 * the agent's cwd nor a .git entry that it creates or removes can change the result. */
static mrw_workspace *find_workspace(struct invocation *invocation,
                                     const struct claude_event *event, cJSON *reply,
                                     struct error *err)
{
    const char *project = getenv("CLAUDE_PROJECT_DIR");
    if (invocation_get_named_primary(invocation))
        return invocation_get_workspace(invocation, err);
    if (!project || *project != '/') {
        fail(err, MRW_E_USAGE, "CLAUDE_PROJECT_DIR is not set");
        return hint_null(err, "only Claude Code runs `mrw hook claude`; see `mrw hook --help`");
    }
    if (chdir(project) < 0)
        return fail_errno_null(err, "cannot change to the project directory %s", project);

    char bound_primary[PATH_MAX];
    AUTO_POLICY_REF struct policy_ref ref = {};
    if (invocation_get_policy(invocation, &ref, err) < 0 ||
        project_binding_read(ref.config->user_dirs.state_dir, project, bound_primary, err) < 0)
        return nullptr;
    if (strcmp(bound_primary, ref.config->primary) == 0)
        return invocation->workspace;
    if (!*bound_primary ||
        (event->kind == EVENT_SESSION_START && strcmp(event->source, "startup") == 0))
        return bind_project(ref.config, project, bound_primary, reply, err) < 0
                   ? nullptr
                   : invocation->workspace;

    policy_ref_release(&ref);
    mrw_workspace_close(invocation->workspace);
    return invocation->workspace = workspace_open(bound_primary, nullptr, nullptr, err);
}

static int handle_event(mrw_workspace *workspace, const struct claude_event *event, cJSON *reply,
                        struct error *err)
{
    if (event->kind == EVENT_WORKTREE_CREATE || event->kind == EVENT_WORKTREE_REMOVE)
        return claude_exec_worktree_command(workspace, event, err);
    if (event->kind == EVENT_POST_TOOL_USE)
        return hook_add_context(workspace, event, reply, err);
    if (hook_check_settings(mrw_workspace_primary(workspace), event, err) < 0 ||
        hook_check_definitions(workspace, event, reply, err) < 0)
        return -1;
    if (event->kind != EVENT_SESSION_START)
        return claude_enforce_policy(workspace, event, reply, err);
    if (claude_report_outdated_settings(reply, err) < 0)
        return -1;
    return hook_add_context(workspace, event, reply, err);
}

static int run_hook(struct invocation *invocation, struct error *err)
{
    if (invocation->operand_count == 0 || strcmp(invocation->operands[0], "claude") != 0)
        return fail(err, MRW_E_USAGE, "only Claude Code is supported: mrw hook claude");
    if (option_get_value(invocation, &option_settings))
        return print_settings(err);
    if (isatty(STDIN_FILENO)) {
        fail(err, MRW_E_USAGE, "expected a hook event on stdin, got a terminal");
        return hint(err, "`mrw hook claude --settings` prints the settings that install the hook");
    }

    install_signal_handlers();
    AUTO_BUFFER struct string_buffer input = {};
    if (read_all(STDIN_FILENO, EVENT_BYTES_MAX, &input) < 0)
        return fail_errno(err, "cannot read an event of at most %d MiB", EVENT_BYTES_MAX >> 20);
    AUTO_EVENT struct claude_event event = {};
    if (claude_event_parse(input.data, input.length, &event, err) < 0)
        return -1;

    AUTO_JSON cJSON *reply = cJSON_CreateObject();
    if (!reply)
        return fail_memory(err);
    mrw_workspace *workspace = find_workspace(invocation, &event, reply, err);
    if (!workspace || handle_event(workspace, &event, reply, err) < 0)
        return -1;
    return reply->child ? print_json(TAKE(reply), err) : 0;
}

const struct command command_hook = {
    .name = "hook",
    .operands = {"claude", .max = 1, .choices = "claude"},
    .summary = "handle the hook events of a Claude Code started without mrw",
    .description =
        "Reads one Claude Code hook event from stdin. It adds the roots and their instructions to "
        "the model's context, checks each file write with the fence, and rewrites each Bash "
        "command "
        "to run under `mrw run`. A change to the roots applies to the next tool call.\n\n"
        "The hook never approves a tool call, and if it fails, it blocks the call with exit status "
        "2. Merge the output of --settings into ~/.claude/settings.json.",
    .example = "mrw hook claude --settings\n"
               "claude --settings \"$(mrw hook claude --settings)\"",
    .options = OPTIONS(&option_settings),
    .failure_status = STATUS_BLOCK,
    .run = run_hook,
};
