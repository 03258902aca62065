/* Converts an argv to the program path and command line that CreateProcess() requires. */
#pragma once

#include "wide_string.h"

struct command {
    wchar_t program[WIDE_MAX];
    wchar_t line[WIDE_MAX];
};

/* Searches only PATH, not the current directory, if argv[0] has no directory component. */
[[nodiscard]] int command_init(struct command *command, wchar_t *const argv[]);
