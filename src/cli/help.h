/* Help output, generated from the command table. */
#pragma once

#include <stdio.h>

#include "cli/command.h"

extern const char PROGRAM_DESCRIPTION[];

void print_overview(FILE *stream);
void print_command_help(const struct command *command);
