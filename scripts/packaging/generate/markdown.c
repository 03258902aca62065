/* Markdown output for docs/commands.md. */
#include <stdio.h>
#include <string.h>

#include "packaging/generate/generate.h"

/* Escapes Markdown metacharacters outside literals. In a table cell, "|" is escaped even inside a
 * literal, because it would end the cell. */
static void print_text(const char *text, bool in_cell)
{
    bool literal = false;
    for (; *text; text++) {
        literal ^= *text == '`';
        if ((!literal && strchr("\\*<[", *text)) || (in_cell && *text == '|'))
            putchar('\\');
        putchar(in_cell && *text == '\n' ? ' ' : *text);
    }
}

static void print_header()
{
    puts(
        "<!-- Generated from the command table by `cmake --build build --target update-docs`. -->");
    puts("\n# Command reference");
}

static void print_section(const char *title)
{
    printf("\n## %s\n", title);
}

static void print_subsection(const char *title)
{
    printf("\n### %s\n", title);
}

static void print_paragraphs(const char *text)
{
    putchar('\n');
    print_text(text, false);
    putchar('\n');
}

static void print_code(const char *lines)
{
    printf("\n```\n%s%s```\n", lines, lines[strlen(lines) - 1] == '\n' ? "" : "\n");
}

static void begin_list(const char *term_heading, const char *description_heading)
{
    printf("\n| %s | %s |\n|---|---|\n", term_heading, description_heading);
}

static void end_row(const char *description)
{
    printf(" | ");
    print_text(description, true);
    puts(" |");
}

static void print_item(const char *term, const char *description)
{
    printf("| `%s`", term);
    end_row(description);
}

static void print_link_item(const char *title, const char *description)
{
    printf("| [`%s`](#%s)", title, title);
    end_row(description);
}

static void print_footer()
{
    print_paragraphs("`mrw COMMAND --help` and `man mrw` show the same reference in a terminal.");
}

const struct markup markup_markdown = {print_header,     print_section,   print_subsection,
                                       print_paragraphs, print_code,      begin_list,
                                       print_item,       print_link_item, print_footer};
