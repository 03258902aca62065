/* Skill, command and subagent definitions. Their frontmatter can declare hooks and MCP servers,
 * which Claude Code runs unconfined and without a hook event. */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "policy/policy.h"

/* Searches the .claude directory of absolute `path` and of each ancestor for a definition that
 * changed at or after `since_ms` (Unix time), is writable under `policy`, and may declare commands.
 * Returns whether there is one, and stores its path in `definition`. A .claude directory that
 * cannot be searched counts as a match. */
bool claude_find_changed_definition(const struct policy *policy, const char *path, int64_t since_ms,
                                    char definition[PATH_MAX]);
