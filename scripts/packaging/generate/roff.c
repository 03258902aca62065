/* roff output for the manual page. */
#include <stdio.h>
#include <string.h>

#include "packaging/generate/generate.h"

/* Escapes characters that roff would parse as a request, or render as non-ASCII glyphs. */
static void print_character(char character, bool starts_line)
{
    static const char special[] = "\\-'`~^";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ti", "\\(ha"};
    const char *found = strchr(special, character);
    if (found)
        printf("%s", escapes[found - special]);
    else
        printf(starts_line && character == '.' ? "\\&%c" : "%c", character);
}

/* If `prose` is true, converts backticks to bold and empty lines to paragraph breaks. */
static void print_lines(const char *text, bool prose)
{
    bool literal = false, starts_line = true;
    for (; *text; text++) {
        if (prose && *text == '`')
            printf("%s", (literal = !literal) ? "\\fB" : "\\fR");
        else if (prose && *text == '\n' && starts_line)
            puts(".PP");
        else
            print_character(*text, starts_line);
        starts_line = *text == '\n';
    }
    if (!starts_line)
        putchar('\n');
}

static void print_header()
{
    puts(".TH MRW 1 \"\" \"mrw " MRW_VERSION "\" \"User Commands\"\n.nh\n.ad l\n.SH NAME");
    puts("mrw \\- restrict an agent's writes to a set of directories");
}

static void print_section(const char *title)
{
    printf(".SH ");
    for (; *title; title++)
        putchar(*title >= 'a' && *title <= 'z' ? *title - 'a' + 'A' : *title);
    putchar('\n');
}

static void print_subsection(const char *title)
{
    printf(".SS mrw %s\n", title);
}

static void print_paragraphs(const char *text)
{
    puts(".PP");
    print_lines(text, true);
}

static void print_code(const char *lines)
{
    puts(".IP \"\" 4\n.nf");
    print_lines(lines, false);
    puts(".fi");
}

/* The manual page has no column headings. */
static void begin_list(const char *, const char *)
{
}

static void print_item(const char *term, const char *description)
{
    printf(".TP\n.B ");
    print_lines(term, false);
    print_lines(description, true);
}

static void print_footer()
{
    print_section("See also");
    puts(".BR bwrap (1),\n.BR landlock (7),\n.BR user_namespaces (7)");
}

const struct markup markup_roff = {print_header,     print_section, print_subsection,
                                   print_paragraphs, print_code,    begin_list,
                                   print_item,       print_item,    print_footer};
