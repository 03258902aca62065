/* Handles WorktreeCreate and WorktreeRemove. Claude Code delegates every worktree operation to
 * these events instead of running git unconfined. */
#pragma once

#include "hosts/claude/event.h"
#include "lib/workspace.h"

/* Replaces the process with git under `mrw run`. For WorktreeCreate, that prints the path of the
 * worktree. Returns only on failure. */
int claude_exec_worktree_command(mrw_workspace *workspace, const struct claude_event *event,
                                 struct error *err);
