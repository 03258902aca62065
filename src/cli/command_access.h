/* `mrw check` inside a command, whose sandbox can differ from the workspace's current policy. */
#pragma once

#include "fence/access_check.h"

/* The rule of a path that only the sandbox of the calling command allows, or only it denies. */
#define RULE_NAME_COMMAND "command"

/* fence_check() for the calling process: the kernel decides, and the policy explains. `operand` is
 * the path as the user specified it, and `path` its absolute form. Returns the name of the rule
 * that allows the write, or nullptr. */
const char *check_command_access(const struct policy *policy, const char *operand, const char *path,
                                 struct access_decision *decision, struct error *err);
