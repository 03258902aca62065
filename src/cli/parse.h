/* Parses a command line. Options may precede the command name and be mixed with its operands, which
 * getopt_long() does not support for a command that executes another. */
#pragma once

#include "cli/command.h"

/* Fills the zero-initialized `invocation`; the caller frees its `options` and `operands`. Its
 * `command` is nullptr if `argv` contains no command name. */
int parse_arguments(int argc, char **argv, struct invocation *invocation, struct error *err);
/* Returns the command `name`, or fails with a usage error that suggests a similar name. */
const struct command *find_command(const char *name, struct error *err);
