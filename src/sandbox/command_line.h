/* The result of `confine` and `widen`: an argv and its enforcement details. */
#pragma once

#include "base/string_buffer.h"
#include "sandbox/provider.h"

/* Empty when zero-initialized. */
struct command_line {
    const struct provider *provider; /* only its name, signatures and status are used */
    struct string_list argv;
    struct string_list gaps;
    struct string_buffer notice; /* one escaped line */
};

static inline void command_line_clear(struct command_line *line)
{
    strlist_clear(&line->argv);
    strlist_clear(&line->gaps);
    buffer_clear(&line->notice);
}

#define AUTO_COMMAND_LINE CLEANUP(command_line_clear)
