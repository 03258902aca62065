/* Reports the running commands that a change has not reached, and offers to stop them. */
#pragma once

#include "cli/command.h"

/* Returns `params` with the option that makes a change return its result to report_unreached(). */
cJSON *params_request_report(cJSON *params);
/* Call it after printing the change, which has modified the workspaces `primaries`. Returns the
 * exit status: 1, after printing the error, if a command still has access that was revoked. */
int report_unreached(const struct invocation *invocation, const cJSON *result,
                     const char *const primaries[], struct error *err);
