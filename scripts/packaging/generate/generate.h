/* mrw-generate runs during the build. It generates the manual page, the command reference and the
 * completions from the command table and the error table. These functions print to stdout. */
#pragma once

#include "cli/command_table.h"

/* The output functions of a markup language. In text arguments, backticks delimit a literal. */
struct markup {
    void (*print_header)();
    void (*print_section)(const char *title);
    void (*print_subsection)(const char *title);
    /* Paragraphs are separated by an empty line. */
    void (*print_paragraphs)(const char *text);
    void (*print_code)(const char *lines);
    /* Starts a definition list. The arguments are the headings of its two columns. */
    void (*begin_list)(const char *term_heading, const char *description_heading);
    void (*print_item)(const char *term, const char *description);
    /* Prints a list item whose term links to the subsection `title`. */
    void (*print_link_item)(const char *title, const char *description);
    void (*print_footer)();
};

extern const struct markup markup_markdown, markup_roff;

int print_reference(const struct markup *markup);
/* Prints `script` with its line "# @TABLE@" replaced by the rows, each followed by `row_suffix`. */
int print_completions(const char *script, const char *row_suffix);
