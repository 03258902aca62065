#include "hosts/claude/shell_command.h"

#include <string.h>

/* Never uses $'...', since Claude Code requires approval of any command that contains it. */
static void append_single_quoted(struct string_buffer *out, const char *word)
{
    buffer_append(out, "'");
    for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1) {
        buffer_append_n(out, word, quote - word);
        buffer_append(out, "'\\''");
    }
    buffer_printf(out, "%s'", word);
}

/* Claude Code applies the user's permission rules to the rewritten command, but not to the argument
 * of `bash -c`. The original command is therefore repeated after an `exit`, where the rules match
 * it and the shell does not execute it. */
void claude_append_confined_command(const struct claude_event *event, const char *executable,
                                    const char *primary, struct string_buffer *out)
{
    const char *shell = getenv("CLAUDE_CODE_SHELL") ?: getenv("SHELL");
    buffer_append_quoted(out, executable);
    buffer_append(out, " run -w ");
    append_single_quoted(out, primary);
    buffer_printf(out, " --tool %s -- %s -c -- ", event->tool,
                  shell && strstr(shell, "zsh") ? "zsh" : "bash");
    append_single_quoted(out, event->command);
    buffer_printf(out, "; builtin exit\n%s", event->command);
}

static void append_unquoted(struct string_buffer *out, const char *text)
{
    for (; *text; text++)
        if (text[0] == '\\' && text[1] == '\n')
            text++;
        else if (!strchr("'\"\\", *text))
            buffer_append_n(out, text, 1);
}

bool claude_command_has_executable(const char *command, const char *executable)
{
    AUTO_BUFFER struct string_buffer words = {}, name = {};
    append_unquoted(&words, command);
    append_unquoted(&name, executable);
    return words.failed || name.failed ||
           (words.data && name.data && strstr(words.data, name.data));
}
