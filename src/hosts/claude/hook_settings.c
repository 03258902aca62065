#include "hosts/claude/hook_settings.h"

#include <string.h>

#include "base/escape.h"
#include "hosts/claude/event.h"

/* Increment the version whenever confinement depends on an addition to claude_create_settings(). */
static const char SETTINGS_VERSION_VARIABLE[] = "MRW_HOOK_SETTINGS_VERSION";
static const char SETTINGS_VERSION[] = "2";

static bool add_event_hook(cJSON *hooks, const char *event_name, const char *command)
{
    cJSON *matcher = cJSON_CreateObject();
    if (!json_push(cJSON_AddArrayToObject(hooks, event_name), matcher))
        return false;
    cJSON *hook = cJSON_CreateObject();
    return json_push(cJSON_AddArrayToObject(matcher, "hooks"), hook) &&
           json_put_string(hook, "type", "command") && json_put_string(hook, "command", command);
}

cJSON *claude_create_settings(const char *executable)
{
    /* Only exit status 2 blocks a call, and a missing or crashed program has a different status. */
    AUTO_ARENA struct arena arena = {};
    char *command = arena_format(&arena, "%s hook claude || exit 2", QUOTED(executable));
    char *rules[] = {arena_format(&arena, "Bash(%s run *)", QUOTED(executable)),
                     "Bash(builtin exit)", nullptr};

    AUTO_JSON cJSON *settings = cJSON_CreateObject();
    cJSON *hooks = cJSON_AddObjectToObject(settings, "hooks");
    cJSON *permissions = cJSON_AddObjectToObject(settings, "permissions");
    bool ok = !arena.failed && json_put(permissions, "allow", json_create_string_array(rules)) &&
              /* A skill's inline command emits no PreToolUse, so it cannot be rewritten. */
              json_put_bool(settings, "disableSkillShellExecution", true) &&
              json_put_string(cJSON_AddObjectToObject(settings, "env"), SETTINGS_VERSION_VARIABLE,
                              SETTINGS_VERSION);
    for (size_t i = 0; ok && i < EVENT_KIND_COUNT; i++)
        ok = add_event_hook(hooks, EVENT_NAMES[i], command);
    return ok ? TAKE(settings) : nullptr;
}

bool claude_has_current_settings(void)
{
    const char *version = getenv(SETTINGS_VERSION_VARIABLE);
    return version && strcmp(version, SETTINGS_VERSION) == 0;
}
