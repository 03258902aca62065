#include "cli/help.h"

#include <string.h>

#include "cli/command_table.h"
#include "cli/output.h"

constexpr int LINE_WIDTH = 80;
constexpr int OPTION_COLUMN = 24;

const char PROGRAM_DESCRIPTION[] =
    "A workspace is one primary directory and the roots that you add to it. Commands under `mrw "
    "run`, and the file tools of a host that links libmrwfence, can write only to the workspace.";

/* Word-wraps `text` and keeps its line breaks. The cursor must be at column `indent`. */
static void print_wrapped(FILE *stream, const char *text, int indent)
{
    int column = indent;

    for (int length; *(text += strspn(text, " ")); text += length) {
        length = *text == '\n' ? 1 : (int)strcspn(text, " \n");
        if (*text == '\n' || (column > indent && column + 1 + length > LINE_WIDTH)) {
            fprintf(stream, "\n%*s", indent, "");
            column = indent;
        }
        if (*text != '\n')
            column += fprintf(stream, "%s%.*s", column > indent ? " " : "", length, text);
    }
    fputc('\n', stream);
}

static void print_heading(FILE *stream, const char *title)
{
    fputc('\n', stream);
    print_styled(stream, STYLE_BOLD, "%s", title);
    fputc('\n', stream);
}

static void print_option(const struct option_spec *spec, const char *short_form)
{
    int column = printf("  %s--%s %s", short_form, spec->name, spec->placeholder ?: "");

    if (column >= OPTION_COLUMN)
        printf("\n%*s", OPTION_COLUMN, "");
    else
        printf("%*s", OPTION_COLUMN - column, "");
    print_wrapped(stdout, spec->help, OPTION_COLUMN);
    if (spec->choices)
        print_wrapped(stdout, spec->choices, printf("%*sone of: ", OPTION_COLUMN, ""));
}

void print_overview(FILE *stream)
{
    fputs("usage: mrw [-w DIR] COMMAND [OPTION...]\n\n", stream);
    print_wrapped(stream, PROGRAM_DESCRIPTION, 0);
    for (const struct command_group *group = command_groups; group->title; group++) {
        print_heading(stream, group->title);
        for (const struct command *const *command = group->commands; *command; command++)
            fprintf(stream, "  %-14s%s\n", (*command)->name, (*command)->summary);
    }
    print_heading(stream, "Example");
    fputs("  mrw add ../lib && mrw run -- make\n\n"
          "`mrw COMMAND --help` describes a command, and `mrw --version` prints the version.\n",
          stream);
}

void print_command_help(const struct command *command)
{
    const char *usage = command->operands.usage;

    printf("usage: mrw %s [OPTION...]%s%s\n\n", command->name, usage ? " " : "", usage ?: "");
    print_wrapped(stdout, command->description, 0);
    print_heading(stdout, "Options");
    for (size_t i = 0; command->options && command->options[i]; i++)
        print_option(command->options[i], "");
    print_option(&option_workspace, "-w, ");
    print_option(&option_help, "-h, ");

    if (command->example)
        print_heading(stdout, "Example");
    for (const char *line = command->example; line && *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length;
    }
}
