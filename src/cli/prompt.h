/* Questions to the user on a terminal. */
#pragma once

#include "cli/command.h"

/* Whether stdin and stdout are terminals, and the output is not JSON. */
bool can_prompt(const struct invocation *invocation);
/* Prints the question, and returns whether the response is "y" or "yes". */
bool prompt_confirmation(const char *format, ...) PRINTF_LIKE(1, 2);
