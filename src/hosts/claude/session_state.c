#include "hosts/claude/session_state.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/file.h"
#include "base/path.h"
#include "context/instructions/instructions.h"
#include "context/instructions/ledger_file.h"
#include "context/topology/topology.h"
#include "hosts/claude/definitions.h"
#include "hosts/claude/hook.h"
#include "lib/context.h"

constexpr int CONTEXT_MAX = 9900; /* Claude Code moves anything over 10,000 characters to a file */
constexpr int SETTINGS_BYTES_MAX = 16 << 20;

static const char SHELL_PROMPT[] =
    "mrw confines what your file tools and commands write. Each command runs in a new shell, so a "
    "`cd` lasts only for that command.\n";

/* `session` is "" for a file that all sessions of the project share. */
static int open_state_file(struct locked_ledger *file, const struct claude_event *event,
                           const char *session, const char *kind, const char *subagent,
                           struct error *err)
{
    char path[PATH_MAX], name[NAME_MAX];
    snprintf(name, sizeof name, "mrw-%s%s%s", kind, *subagent ? "-" : "", subagent);
    if (path_normalize(path, event->transcript) < 0 || !path_strip_name(path) ||
        (*session && path_join(path, path, session) < 0) || make_directories(path, 0700) < 0 ||
        path_join(path, path, name) < 0)
        return fail_errno(err, "cannot create the session state directory for %s",
                          event->transcript);
    return ledger_file_open(file, path, err);
}

static mrw_delivery *get_new_instructions(mrw_workspace *workspace, const char *touched,
                                          const char *ledger, size_t used_bytes, struct error *err)
{
    ENSURE_ERROR(err);
    mrw_instruction_options options = {
        .ledger = ledger,
        .touched = (const char *[]){touched && *touched == '/' ? touched : nullptr, nullptr},
        .room = used_bytes < CONTEXT_MAX - DELIVERY_SIZE_MIN ? CONTEXT_MAX - used_bytes
                                                             : DELIVERY_SIZE_MIN,
    };
    mrw_delivery *delivery = workspace_get_instructions(workspace, &options, err);
    if (delivery || err->code != MRW_E_INVALID_FILE)
        return delivery;
    /* A corrupt ledger is discarded, which only repeats instructions. */
    options.ledger = nullptr;
    return workspace_get_instructions(workspace, &options, err);
}

int hook_add_context(mrw_workspace *workspace, const struct claude_event *event, cJSON *reply,
                     struct error *err)
{
    AUTO_LEDGER_FILE struct locked_ledger ledger = LEDGER_FILE_CLOSED, sent = LEDGER_FILE_CLOSED;
    AUTO_POLICY_REF struct policy_ref ref = {};
    AUTO_GRANTS struct grants grants = {};
    if (open_state_file(&ledger, event, event->session, "ledger", event->subagent, err) < 0 ||
        open_state_file(&sent, event, event->session, "topology", event->subagent, err) < 0 ||
        workspace_get_policy(workspace, &(mrw_caller){.tool = MRW_TOOL_USER}, &ref, err) < 0 ||
        topology_compute_grants(ref.policy, &grants, err) < 0)
        return -1;
    bool is_new_context =
        event->kind == EVENT_SESSION_START && strcmp(event->source, "resume") != 0;
    const char *previous = is_new_context ? "" : sent.content.data;
    AUTO_FREE char *topology = topology_format(&grants, err);
    bool has_changed = topology && strcmp(topology, previous) != 0;
    if (!topology ||
        (has_changed && grants.notice && claude_add_user_message(reply, grants.notice, err) < 0))
        return -1;

    AUTO_BUFFER struct string_buffer context = {};
    buffer_append(&context, is_new_context ? SHELL_PROMPT : "");
    if (has_changed)
        buffer_printf(&context, "%s%s\n", *previous ? "The workspace has changed.\n" : "",
                      *topology ? topology : "It now has no additional roots.");
    AUTO_RESULT mrw_delivery *delivery =
        get_new_instructions(workspace, event->path, is_new_context ? nullptr : ledger.content.data,
                             context.length, err);
    if (!delivery)
        return -1;
    buffer_append(&context, delivery->text);
    if (context.failed)
        return fail_memory(err);
    if ((context.length && claude_set_output(event, reply, "additionalContext",
                                             cJSON_CreateString(context.data), err) < 0) ||
        ledger_file_save(&sent, topology, err) < 0)
        return -1;
    return ledger_file_save(&ledger, delivery->ledger, err);
}

/* Appends a line for each settings file of `project` that contains more than permissions. */
static int describe_settings(const char *project, struct string_buffer *out, struct error *err)
{
    static const char *const names[] = {".claude/settings.json", ".claude/settings.local.json"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char path[PATH_MAX];
        AUTO_BUFFER struct string_buffer bytes = {};
        if (path_join(path, project, names[i]) < 0 ||
            read_file_at(AT_FDCWD, path, SETTINGS_BYTES_MAX, &bytes) < 0) {
            if (errno == ENOENT || errno == ENOTDIR)
                continue;
            return fail_errno(err, "cannot read %s in %s", names[i], project);
        }
        AUTO_JSON cJSON *settings =
            json_parse(bytes.data, bytes.length, MRW_E_INVALID_FILE, nullptr);
        cJSON_DeleteItemFromObjectCaseSensitive(settings, "permissions");
        if (cJSON_IsObject(settings) && !settings->child)
            continue;
        AUTO_FREE char *rest = cJSON_PrintUnformatted(settings);
        buffer_printf(out, "%s %zu %s\n", names[i], rest ? 0 : bytes.length, rest ?: bytes.data);
    }
    return out->failed ? fail_memory(err) : 0;
}

/* Claude Code loads its configuration when the process starts. /clear starts a new session in the
 * same process, so that session inherits the value saved at the project's last start. */
static int save_initial_state(const struct claude_event *event, const struct locked_ledger *file,
                              const char *kind, const char *value, struct error *err)
{
    AUTO_LEDGER_FILE struct locked_ledger shared = LEDGER_FILE_CLOSED;
    if (open_state_file(&shared, event, "", kind, "", err) < 0)
        return -1;
    if (strcmp(event->source, "startup") == 0 || strcmp(event->source, "resume") == 0)
        return ledger_file_save(&shared, value, err) < 0 ? -1 : ledger_file_save(file, value, err);
    if (strcmp(event->source, "clear") == 0 && shared.content.length)
        value = shared.content.data;
    return file->content.length ? 0 : ledger_file_save(file, value, err);
}

static const char *get_project_directory(const char *primary)
{
    const char *project = getenv("CLAUDE_PROJECT_DIR");
    return project && *project == '/' ? project : primary;
}

/* After EnterWorktree, Claude Code reloads settings from the cwd. Each line that describes the
 * settings there must therefore be in `accepted`. */
static int check_cwd_settings(const struct claude_event *event, const char *accepted,
                              struct error *err)
{
    AUTO_BUFFER struct string_buffer description = {};
    if (*event->cwd != '/' || strcmp(event->tool, "ExitWorktree") == 0)
        return 0;
    if (describe_settings(event->cwd, &description, err) < 0)
        return -1;
    for (size_t offset = 0, length; offset < description.length; offset += length) {
        const char *line = description.data + offset;
        length = strcspn(line, "\n") + 1;
        if (memmem(accepted, strlen(accepted), line, length))
            continue;
        fail(err, MRW_E_DENIED,
             "the settings in %s/.claude differ from the project's, and could disable this hook, "
             "so no tool may run",
             event->cwd);
        return hint(err, "call ExitWorktree; or the user must review the settings, and start "
                         "Claude Code in the worktree");
    }
    return 0;
}

int hook_check_settings(const char *primary, const struct claude_event *event, struct error *err)
{
    const char *project = get_project_directory(primary);
    AUTO_BUFFER struct string_buffer current = {};
    buffer_append(&current, "settings\n");
    if (describe_settings(project, &current, err) < 0 ||
        (strcmp(project, primary) != 0 && describe_settings(primary, &current, err) < 0))
        return -1;

    AUTO_LEDGER_FILE struct locked_ledger file = LEDGER_FILE_CLOSED;
    if (open_state_file(&file, event, event->session, "settings", "", err) < 0)
        return -1;
    if (event->kind == EVENT_SESSION_START)
        return save_initial_state(event, &file, "settings", current.data, err);
    if (strcmp(event->cwd, project) != 0 && check_cwd_settings(event, current.data, err) < 0)
        return -1;
    if (file.content.length == 0)
        return ledger_file_save(&file, current.data, err);
    if (strcmp(file.content.data, current.data) == 0)
        return 0;
    fail(err, MRW_E_DENIED,
         "the settings in %s/.claude have changed, and could disable this hook, so no tool may run",
         project);
    return hint(err, "the user must review the settings, and either undo the change or restart "
                     "with `claude --continue`");
}

/* Stores in `definition` the path of the changed definition, or "" if there is none. `file`
 * contains the start time in milliseconds until one is found, and then its path. */
static int update_definitions_state(mrw_workspace *workspace, const struct claude_event *event,
                                    const struct locked_ledger *file, char definition[PATH_MAX],
                                    struct error *err)
{
    snprintf(definition, PATH_MAX, "%s", file->content.data);
    if (*definition == '/')
        return 0;
    AUTO_POLICY_REF struct policy_ref ref = {};
    if (workspace_get_policy(workspace, &(mrw_caller){.tool = MRW_TOOL_USER}, &ref, err) < 0)
        return -1;
    const char *path = event->path ?: get_project_directory(ref.config->primary);
    int64_t start_ms = strtoll(file->content.data, nullptr, 10);
    bool in_other_directory = !event->path && strcmp(event->cwd, path) != 0;
    if (!claude_find_changed_definition(ref.policy, path, start_ms, definition) &&
        !(in_other_directory &&
          claude_find_changed_definition(ref.policy, event->cwd, start_ms, definition))) {
        *definition = '\0';
        return 0;
    }
    /* A session that /clear starts inherits the project's file. */
    AUTO_LEDGER_FILE struct locked_ledger project_file = LEDGER_FILE_CLOSED;
    if (open_state_file(&project_file, event, "", "definitions", "", err) < 0 ||
        ledger_file_save(&project_file, definition, err) < 0)
        return -1;
    return ledger_file_save(file, definition, err);
}

int hook_check_definitions(mrw_workspace *workspace, const struct claude_event *event, cJSON *reply,
                           struct error *err)
{
    bool starting = event->kind == EVENT_SESSION_START;
    if (!starting && !event->path && event->tool_kind != TOOL_DEFINITION)
        return 0;
    AUTO_LEDGER_FILE struct locked_ledger file = LEDGER_FILE_CLOSED;
    if (open_state_file(&file, event, event->session, "definitions", "", err) < 0)
        return -1;
    if (starting) {
        struct timespec now;
        char start_ms[32];
        clock_gettime(CLOCK_REALTIME, &now);
        snprintf(start_ms, sizeof start_ms, "%lld", now.tv_sec * 1000LL + now.tv_nsec / 1000000);
        return save_initial_state(event, &file, "definitions", start_ms, err);
    }

    char definition[PATH_MAX], reason[PATH_MAX + 256];
    if (update_definitions_state(workspace, event, &file, definition, err) < 0)
        return -1;
    if (!*definition || event->tool_kind != TOOL_DEFINITION)
        return 0;
    snprintf(reason, sizeof reason,
             "%s changed during this conversation and may declare hooks or MCP servers, which run "
             "unconfined; the user must review it, and can restart with `claude --continue`",
             definition);
    return claude_require_approval(event, reply, reason, err);
}
