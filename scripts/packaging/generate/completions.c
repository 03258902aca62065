/* Generates the table of the three completion scripts, which document the row format. */
#include <stdio.h>
#include <string.h>

#include "packaging/generate/generate.h"

static const struct option_spec *const common_options[] = {&option_workspace, &option_help,
                                                           nullptr};

static const char *const kind_names[] = {
    [VALUE_TEXT] = "text", [VALUE_FILE] = "file",       [VALUE_DIRECTORY] = "directory",
    [VALUE_ROOT] = "root", [VALUE_COMMAND] = "command",
};

struct completion_row {
    const char *command, *suffix, *option;
    const char *kind, *choices, *help;
};

/* Prints `text` inside single quotes. A quote or backslash is escaped outside them, which is the
 * only syntax that bash, zsh and fish share. */
static void print_quoted(const char *text)
{
    for (; text && *text; text++)
        printf(strchr("'\\", *text) ? "'\\%c'" : "%c", *text);
}

static void print_row(struct completion_row row, const char *row_suffix)
{
    const char *parts[] = {row.command, row.suffix,  row.option, "|",     row.kind,
                           "|",         row.choices, "|",        row.help};
    printf("    '");
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        print_quoted(parts[i]);
    printf("'%s\n", row_suffix);
}

static void print_options(const char *command, const struct option_spec *const *options,
                          const char *row_suffix)
{
    for (; options && *options; options++) {
        const struct option_spec *option = *options;
        const char *kind = option->placeholder ? kind_names[option->kind] : "none";
        print_row((struct completion_row){command, " --", option->name, kind, option->choices,
                                          option->help},
                  row_suffix);
    }
}

static void print_command(const struct command *command, const char *row_suffix)
{
    struct completion_row first = {command->name, .kind = "none", .help = command->summary};
    struct completion_row subsequent = {command->name, " ...", .kind = "none"};
    if (command->operands.max != 0)
        first.kind = kind_names[command->operands.kind];
    /* In `ROOT LEVEL` the choices apply to the second operand. */
    if (command->operands.kind == VALUE_ROOT)
        subsequent.choices = command->operands.choices;
    else
        first.choices = command->operands.choices;
    if (command->operands.max == UNLIMITED) {
        subsequent.kind = first.kind;
        subsequent.choices = first.choices;
    }

    print_row(first, row_suffix);
    print_row(subsequent, row_suffix);
    print_options(command->name, command->options, row_suffix);
    print_options(command->name, common_options, row_suffix);
}

int print_completions(const char *script, const char *row_suffix)
{
    static const char marker[] = "    # @TABLE@\n";
    const char *marker_start = strstr(script, marker);
    if (!marker_start)
        return -1;
    printf("%.*s", (int)(marker_start - script), script);
    print_options("", common_options, row_suffix);
    for (size_t i = 0; get_command_by_index(i); i++)
        print_command(get_command_by_index(i), row_suffix);
    printf("%s", marker_start + strlen(marker));
    return 0;
}
