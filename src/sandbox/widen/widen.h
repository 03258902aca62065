/* Adds a workspace's grants to a host's single-root command line, in the host's dialect. */
#pragma once

#include "sandbox/command_line.h"
#include "sandbox/widen/argv_parser.h"

/* The sandbox's policy must have the mode `host->mode`. The host's own grants remain, except where
 * they conflict with a deny. The caller checks `line` for an allocation failure. */
int widen_command(const struct host_command *host, const struct sandbox_config *sandbox,
                  struct command_line *line, struct error *err);
