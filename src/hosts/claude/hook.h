/* Responses to Claude Code's events. Each function adds members to `reply`, which may remain empty.
 * None sets the decision "allow", which would bypass the user's permission prompts. */
#pragma once

#include "hosts/claude/event.h"
#include "lib/workspace.h"

/* For PreToolUse and ConfigChange. Checks the file, confines the command, or blocks the reload. */
int claude_enforce_policy(mrw_workspace *workspace, const struct claude_event *event, cJSON *reply,
                          struct error *err);
/* Makes the tool call require the user's approval, in every permission mode. A non-interactive
 * session denies it. Does nothing if `reply` already has a decision. */
int claude_require_approval(const struct claude_event *event, cJSON *reply, const char *reason,
                            struct error *err);
/* For SessionStart. Adds a user message if the installed hook settings are outdated. */
int claude_report_outdated_settings(cJSON *reply, struct error *err);
/* Sets member `key` of hookSpecificOutput, and consumes `value`. */
int claude_set_output(const struct claude_event *event, cJSON *reply, const char *key, cJSON *value,
                      struct error *err);
int claude_add_user_message(cJSON *reply, const char *line, struct error *err);
