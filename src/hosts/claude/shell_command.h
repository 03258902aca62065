/* Rewrites the shell command of a tool call. */
#pragma once

#include "hosts/claude/event.h"

/* Appends a shell command that runs `event->command` under `mrw run`. */
void claude_append_confined_command(const struct claude_event *event, const char *executable,
                                    const char *primary, struct string_buffer *out);
/* Returns whether `command` contains `executable`, ignoring shell quoting. */
bool claude_command_has_executable(const char *command, const char *executable);
