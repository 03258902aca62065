/* Text tables with aligned columns. A zero-initialized table is empty. Cell text is escaped. */
#pragma once

#include "cli/output.h"

struct table {
    struct arena arena;
    struct table_cell *cells;
    size_t cell_count;
    int column; /* the column index of the next cell */
};

#define AUTO_TABLE CLEANUP(table_clear)

/* Appends a cell to the current row. */
void table_add_cell(struct table *table, enum style style, const char *format, ...)
    PRINTF_LIKE(3, 4);
void table_end_row(struct table *table);
/* Appends an indented line that does not affect the column widths. */
void table_add_note(struct table *table, enum style style, const char *format, ...)
    PRINTF_LIKE(3, 4);
int table_print(const struct table *table, struct error *err);
void table_clear(struct table *table);
