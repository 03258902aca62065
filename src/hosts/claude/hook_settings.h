/* The Claude Code settings that install the hook. */
#pragma once

#include "json/json.h"

/* Returns the settings that run `executable`, or nullptr if allocation fails. */
[[nodiscard]] cJSON *claude_create_settings(const char *executable);
/* Returns whether the environment has the version number that the current settings export. */
bool claude_has_current_settings(void);
