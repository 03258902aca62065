/* Fuzzes the Claude Code event parser. The command must remain one quoted shell word in the `mrw
 * run` command line. */
#include "fuzz/fuzz.h"
#include "hosts/claude/shell_command.h"

/* Unquotes the shell word at `cursor` into `word`. Returns the remaining input. */
static const char *parse_shell_word(const char *cursor, struct string_buffer *word)
{
    buffer_append(word, "");
    while (*cursor == '\'' || *cursor == '\\') {
        const char *end = *cursor == '\\' ? cursor + 2 : strchr(cursor + 1, '\'');
        REQUIRE(end);
        buffer_append_n(word, cursor + 1, end - cursor - 1);
        cursor = *cursor == '\\' ? end : end + 1;
    }
    return cursor;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *bytes = malloc(size);
    REQUIRE(bytes);
    memcpy(bytes, data, size);
    struct error err;
    AUTO_EVENT struct claude_event event = {};
    if (claude_event_parse(bytes, size, &event, &err) < 0)
        return require_valid_error(&err);

    REQUIRE(!strpbrk(event.session, "/.") && !strpbrk(event.subagent, "/."));
    REQUIRE(event.tool_kind != TOOL_WRITER || event.path);
    if (event.tool_kind != TOOL_SHELL)
        return 0;
    AUTO_BUFFER struct string_buffer line = {0}, word = {};
    claude_append_confined_command(&event, "/bin/mrw", "/w/app", &line);
    const char *rest = parse_shell_word(strstr(line.data, " -c -- ") + strlen(" -c -- "), &word);
    REQUIRE(strcmp(word.data, event.command) == 0);
    REQUIRE(strstr(rest, "; builtin exit\n") == rest);
    REQUIRE(claude_command_has_executable(event.command, "/bin/mrw") ||
            !strstr(event.command, "/bin/mrw"));
    return 0;
}
