/* The table of commands. */
#pragma once

#include "cli/command.h"

struct command_group {
    const char *title;
    const struct command *const *commands; /* null-terminated */
};

/* Terminated by a null title. */
extern const struct command_group command_groups[];

/* Returns the command at `index` in group order, or nullptr if `index` is out of range. */
const struct command *get_command_by_index(size_t index);

/* The only public command that the launcher links. */
extern const struct command command_run;
/* Internal commands, which the library executes. They are in no group. */
extern const struct command command_supervise, command_expand_cwd;
