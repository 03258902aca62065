/* The output of `mrw confine` and `mrw widen`. */
#pragma once

#include "lib/sandbox.h"

/* Prints `command` as JSON if `json` is true, else as a shell command line. */
int print_confined_command(const mrw_command *command, bool json, struct error *err);
