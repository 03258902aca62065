/* Runs a command in a job object and waits for it to exit. */
#pragma once

#include "command.h"

/* The command inherits the console, environment, current directory and three standard handles, and
 * no other handle. Its remaining descendants are terminated before this returns, or when the runner
 * is killed. After this call the runner ignores Ctrl+C and Ctrl+Break. */
[[nodiscard]] int spawn_and_wait(HANDLE token, struct command *command, DWORD *exit_code);
