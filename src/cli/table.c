#include "cli/table.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

#include "base/utf8.h"

constexpr int COLUMNS_MAX = 16; /* further columns are not aligned */
constexpr int COLUMN_SPACING = 2;
constexpr int NOTE_INDENT = 5;

struct table_cell {
    enum style style;
    int column; /* -1 for a note or a row terminator, both of which end the line */
    const char *text;
};

static int get_display_width(const char *text)
{
    int width = 0;
    unsigned code_point;

    for (size_t size; *text && (size = utf8_decode(text, strnlen(text, 4), &code_point));
         text += size) {
        int character_width = code_point < 0x80 ? 1 : wcwidth((wchar_t)code_point);
        width += character_width < 0 ? 1 : character_width;
    }
    return width;
}

static void append_cell(struct table *table, enum style style, int column, const char *text)
{
    AUTO_BUFFER struct string_buffer escaped = {};

    buffer_append_escaped(&escaped, text ?: "");
    table->arena.failed |= escaped.failed;
    struct table_cell cell = {style, column, arena_copy(&table->arena, escaped.data)};
    ARENA_APPEND(&table->arena, table->cells, table->cell_count, cell);
    table->column = column + 1;
}

void table_add_cell(struct table *table, enum style style, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    append_cell(table, style, table->column, arena_vformat(&table->arena, format, arguments));
    va_end(arguments);
}

void table_add_note(struct table *table, enum style style, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    append_cell(table, style, -1, arena_vformat(&table->arena, format, arguments));
    va_end(arguments);
}

void table_end_row(struct table *table)
{
    append_cell(table, STYLE_PLAIN, -1, "");
}

int table_print(const struct table *table, struct error *err)
{
    int widths[COLUMNS_MAX] = {};
    int padding = 0; /* deferred until the next non-empty cell, to avoid trailing spaces */

    if (table->arena.failed)
        return fail_memory(err);
    setlocale(LC_CTYPE, "C.UTF-8"); /* for wcwidth() */
    for (size_t i = 0; i < table->cell_count; i++) {
        const struct table_cell *cell = &table->cells[i];
        int width = get_display_width(cell->text);
        if (cell->column >= 0 && cell->column < COLUMNS_MAX && width > widths[cell->column])
            widths[cell->column] = width;
    }

    for (size_t i = 0; i < table->cell_count; i++) {
        const struct table_cell *cell = &table->cells[i];
        int width = cell->column >= 0 && cell->column < COLUMNS_MAX ? widths[cell->column] : 0;
        if (*cell->text) {
            printf("%*s", cell->column < 0 ? NOTE_INDENT : padding, "");
            print_styled(stdout, cell->style, "%s", cell->text);
            padding = width ? -get_display_width(cell->text) : COLUMN_SPACING;
        }
        padding += width ? width + COLUMN_SPACING : 0;
        if (cell->column < 0) {
            putchar('\n');
            padding = 0;
        }
    }
    return 0;
}

void table_clear(struct table *table)
{
    arena_clear(&table->arena);
    *table = (struct table){};
}
