#include "hosts/claude/event.h"

#include <ctype.h>
#include <string.h>

#include "base/string_list.h"

const char *const EVENT_NAMES[EVENT_KIND_COUNT] = {
    "SessionStart", "PreToolUse", "PostToolUse", "ConfigChange", "WorktreeCreate", "WorktreeRemove",
};

/* The space-separated tool names of each kind. Any other tool is TOOL_UNKNOWN. */
static const char *const TOOL_NAMES[] = {
    [TOOL_UNCHECKED] = "AskUserQuestion CronCreate CronDelete CronList EnterPlanMode ExitPlanMode "
                       "Glob Grep ListAgents ListMcpResourcesTool LSP PushNotification Read "
                       "ReadMcpResourceDirTool ReadMcpResourceTool ReadNotifications "
                       "RefreshMcpTools ReportFindings ScheduleWakeup SendMessage StructuredOutput "
                       "SubagentHandback TaskCreate TaskGet TaskList TaskOutput TaskStop "
                       "TaskUpdate TodoWrite ToolSearch WaitForMcpServers WebFetch WebSearch",
    [TOOL_DEFINITION] = "Skill Agent Task Workflow",
    [TOOL_WORKTREE] = "EnterWorktree ExitWorktree",
    [TOOL_WRITER] = "Write Edit MultiEdit NotebookEdit",
    [TOOL_SHELL] = "Bash Monitor",
    [TOOL_FOREIGN_SHELL] = "PowerShell",
};

static enum tool_kind classify_tool(const char *name, const cJSON *input)
{
    /* Monitor can also watch a socket, and then runs nothing. */
    if (strcmp(name, "Monitor") == 0 && !json_get(input, "command"))
        return TOOL_UNCHECKED;
    /* A durable job is saved in the project's .claude directory. */
    const cJSON *durable = json_get(input, "durable");
    if (strcmp(name, "CronCreate") == 0 && durable && !cJSON_IsFalse(durable))
        return TOOL_UNKNOWN;
    for (size_t kind = TOOL_UNCHECKED; kind < COUNT_OF(TOOL_NAMES); kind++) {
        for (const char *word = TOOL_NAMES[kind]; *word; word += strspn(word, " ")) {
            size_t length = strcspn(word, " ");
            if (strncmp(name, word, length) == 0 && !name[length])
                return kind;
            word += length;
        }
    }
    return strncmp(name, "mcp__", 5) == 0 ? TOOL_UNCHECKED : TOOL_UNKNOWN;
}

/* Returns the code unit of the \uXXXX escape at `cursor`, or -1. */
static long parse_unicode_escape(const char *cursor, const char *end)
{
    char digits[5] = "";
    if (end - cursor < 6 || cursor[0] != '\\' || cursor[1] != 'u')
        return -1;
    memcpy(digits, cursor + 2, 4);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, nullptr, 16) : -1;
}

/* Tool input or output may contain a NUL or an unpaired surrogate, which json_parse() rejects. Both
 * become U+FFFD. Claude Code does the same to a surrogate in a path, and cannot open a path that
 * contains a NUL. */
static void replace_invalid_escapes(char *cursor, const char *end)
{
    while (cursor < end && (cursor = memchr(cursor, '\\', end - cursor)) && end - cursor >= 6) {
        long unit = parse_unicode_escape(cursor, end);
        if (unit >> 10 == 0xd800 >> 10 &&
            parse_unicode_escape(cursor + 6, end) >> 10 == 0xdc00 >> 10)
            cursor += 6;
        else if (unit == 0 || unit >> 11 == 0xd800 >> 11)
            memcpy(cursor + 2, (char[]){'f', 'f', 'f', 'd'}, 4);
        cursor += 2;
    }
}

static bool is_identifier(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("-_@:", text[length])))
        length++;
    return !text[length] && length <= 128;
}

static int parse_tool_call(struct claude_event *event, struct error *err)
{
    const cJSON *input = json_get(event->json, "tool_input");
    if (!*event->tool || !cJSON_IsObject(input))
        return fail(err, MRW_E_USAGE, "the event has no tool_name or no tool_input");
    event->tool_kind = classify_tool(event->tool, input);

    bool notebook = strcmp(event->tool, "NotebookEdit") == 0;
    event->path = json_get_string(input, notebook ? "notebook_path" : "file_path");
    if (!event->path && event->tool_kind != TOOL_WRITER)
        event->path = json_get_string(input, "path");
    event->command = json_get_string(input, "command");

    if (event->tool_kind == TOOL_WRITER && !event->path)
        return fail(err, MRW_E_USAGE, "the %s call has no file path", event->tool);
    if (event->tool_kind == TOOL_SHELL && !event->command)
        return fail(err, MRW_E_USAGE, "the %s call has no command", event->tool);
    return 0;
}

int claude_event_parse(char *bytes, size_t length, struct claude_event *event, struct error *err)
{
    ENSURE_ERROR(err);
    replace_invalid_escapes(bytes, bytes + length);
    if (!(event->json = json_parse(bytes, length, MRW_E_USAGE, err)))
        return fail(err, err->code, "the hook's input is not an event: %s", err->message);

    const char *name = json_get_string_or_empty(event->json, "hook_event_name");
    int kind = find_name_index(EVENT_NAMES, EVENT_KIND_COUNT, name);
    if (kind < 0) {
        fail(err, MRW_E_USAGE, "this hook does not support the event \"%s\"", name);
        return hint(err, "`mrw hook claude --settings` prints the hook's expected settings");
    }
    event->kind = kind;
    event->transcript = json_get_string_or_empty(event->json, "transcript_path");
    event->session = json_get_string_or_empty(event->json, "session_id");
    event->subagent = json_get_string_or_empty(event->json, "agent_id");
    event->cwd = json_get_string_or_empty(event->json, "cwd");
    event->source = json_get_string_or_empty(event->json, "source");
    event->tool = json_get_string_or_empty(event->json, "tool_name");
    if (*event->transcript != '/' || !*event->session || !is_identifier(event->session) ||
        !is_identifier(event->subagent))
        return fail(err, MRW_E_USAGE,
                    "the event has no valid transcript_path, session_id or agent_id");

    if (kind == EVENT_CONFIG_CHANGE)
        event->path = json_get_string(event->json, "file_path");
    return kind == EVENT_PRE_TOOL_USE || kind == EVENT_POST_TOOL_USE ? parse_tool_call(event, err)
                                                                     : 0;
}

void claude_event_clear(struct claude_event *event)
{
    cJSON_Delete(TAKE(event->json));
}
