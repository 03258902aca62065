/* The hook's per-session state. It is stored beside the transcript, so it has the same lifetime as
 * the session, and no confined command can write it. */
#pragma once

#include "hosts/claude/event.h"
#include "lib/workspace.h"

/* Adds a changed topology and new instructions to `reply`, and records them as delivered. */
int hook_add_context(mrw_workspace *workspace, const struct claude_event *event, cJSON *reply,
                     struct error *err);

/* Fails if the project's settings, other than permissions, have changed since Claude Code started.
 * Blocking the ConfigChange event is not sufficient: Claude Code reloads all settings whenever any
 * one changes, as when the user answers a permission prompt with "always". */
int hook_check_settings(const char *primary, const struct claude_event *event, struct error *err);

/* Requires approval of each skill and subagent call after the hook has found a definition that was
 * written during this conversation and may declare commands. Claude Code loads definitions from
 * the ancestors of each file that a tool uses, and keeps them after they are deleted, so the
 * finding is recorded until the next start. */
int hook_check_definitions(mrw_workspace *workspace, const struct claude_event *event, cJSON *reply,
                           struct error *err);
