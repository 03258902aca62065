#include "cli/output.h"

#include <limits.h>
#include <string.h>

#include "protocol/record_json.h"
#include "json/json.h"

/* The result is cached, to avoid an isatty() call for each table cell. */
static bool is_color_enabled(FILE *stream)
{
    static bool cached[2], enabled[2];
    int index = stream == stderr;

    if (!cached[index]) {
        const char *no_color = getenv("NO_COLOR") ?: "", *term = getenv("TERM") ?: "";
        enabled[index] = !*no_color && strcmp(term, "dumb") != 0 && isatty(fileno(stream));
        cached[index] = true;
    }
    return enabled[index];
}

static const char *get_style_sequence(FILE *stream, enum style style)
{
    static const char *const sequences[] = {
        [STYLE_PLAIN] = "\033[0m",    [STYLE_BOLD] = "\033[1m",     [STYLE_DIM] = "\033[2m",
        [STYLE_SUCCESS] = "\033[32m", [STYLE_WARNING] = "\033[33m", [STYLE_ERROR] = "\033[31m",
    };
    return is_color_enabled(stream) ? sequences[style] : "";
}

void print_styled(FILE *stream, enum style style, const char *format, ...)
{
    va_list arguments;

    if (style != STYLE_PLAIN)
        fputs(get_style_sequence(stream, style), stream);
    va_start(arguments, format);
    vfprintf(stream, format, arguments);
    va_end(arguments);
    if (style != STYLE_PLAIN)
        fputs(get_style_sequence(stream, STYLE_PLAIN), stream);
}

void print_error(const struct error *err)
{
    bool has_rule = err->rule && *err->rule;

    fflush(stdout);
    fprintf(stderr, "mrw: %s%s%s: %s%s%s%s\n", get_style_sequence(stderr, STYLE_ERROR),
            error_code_get_name(err->code), get_style_sequence(stderr, STYLE_PLAIN), err->message,
            has_rule ? " (rule: " : "", has_rule ? err->rule : "", has_rule ? ")" : "");
    if (err->hint[0])
        fprintf(stderr, "hint: %s\n", err->hint);
}

int report_command_error(const struct error *err, bool json)
{
    AUTO_JSON cJSON *object = json ? cJSON_CreateObject() : nullptr;

    print_error(err);
    if (json && json_put(object, "error", error_to_json(err)))
        print_json(TAKE(object), nullptr);
    return error_code_get_exit_status(err->code);
}

void print_notice(const char *format, ...)
{
    char message[ERROR_TEXT_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "mrw: %s\n", ESCAPED(message));
}

int print_json(cJSON *value, struct error *err)
{
    AUTO_JSON cJSON *owned = value;
    AUTO_BUFFER struct string_buffer text = {};

    if (owned)
        buffer_append_json_escaped(&text, owned);
    if (!owned || text.failed)
        return fail_memory(err);
    puts(text.data);
    return 0;
}

void print_path(const char *path)
{
    /* Escaping expands a byte to at most four. */
    char escaped[4 * PATH_MAX];
    puts(isatty(STDOUT_FILENO) ? escape_text(escaped, sizeof(escaped), path) : path);
}

int flush_stdout(struct error *err)
{
    return fflush(stdout) != 0 || ferror(stdout) ? fail_errno(err, "cannot write to stdout") : 0;
}

char *format_shell_command(char *const argv[])
{
    AUTO_BUFFER struct string_buffer line = {};

    for (size_t i = 0; argv[i]; i++) {
        buffer_append(&line, i ? " " : "");
        buffer_append_quoted(&line, argv[i]);
    }
    return buffer_detach(&line);
}
