/* Supervision when Yama lets a process read only its descendants' memory, as on Ubuntu.
 *
 *     signal proxy (the original process) ── supervisor ── command
 *
 * The proxy forwards signals, and exits with the command's status. The supervisor is a subreaper,
 * and runs until its last descendant exits. The command stays in the original process group and
 * session. Linux only. */
#pragma once

#include "sandbox/supervisor/notify_loop.h"

/* Returns 0 only in the process that is to execute the command. */
int subreaper_start(const struct supervisor_params *params, struct error *err);
