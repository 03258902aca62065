#include "protocol/record_json.h"

#include "policy/policy.h"

/* A symlink may resolve to a path that is not UTF-8, which json_put_path() escapes. */
static bool put_optional_path(cJSON *object, const char *key, const char *path)
{
    return !path || json_put_path(object, key, path);
}

cJSON *record_to_json(const struct record *record, const struct record_status *record_status)
{
    AUTO_JSON cJSON *object = cJSON_CreateObject();

    bool built =
        json_put_string(object, "id", record->id) &&
        json_put_string(object, "path", record->path) &&
        json_put_string(object, "recordedPath", record->recorded_path) &&
        json_put_string(object, "alias", record->alias) &&
        json_put_string(object, "access", access_get_name(record->access)) &&
        (!record_status ||
         json_put_string(object, "state", state_get_name(record_status->state))) &&
        json_put_string(object, "addedAt", record->added_at) &&
        (!record->socket || json_put_bool(object, "socket", true)) &&
        (!record->validation_error || json_put_string(object, "defect", record->validation_error));
    if (built && record_status)
        built = put_optional_path(object, "target", record_status->target) &&
                put_optional_path(object, "gitDir", record_status->git_dir);
    return built ? TAKE(object) : nullptr;
}

cJSON *caps_to_json(const struct config *config)
{
    return config->cap_count ? cJSON_CreateStringArray(config->caps, (int)config->cap_count)
                             : cJSON_CreateArray();
}

/* Adds the key "foreign" if a foreign deny restricts one of the workspace's directories. */
static bool put_foreign_denies(cJSON *object, const struct config *config)
{
    AUTO_JSON cJSON *array = cJSON_CreateArray();

    for (size_t i = 0; i < config->foreign.count; i++) {
        const struct record *record = &config->foreign.items[i];
        if (!foreign_deny_restricts_workspace(config, record))
            continue;
        cJSON *item = cJSON_CreateObject();
        if (!json_push(array, item) || !json_put_string(item, "path", record->recorded_path) ||
            !json_put_string(item, "workspace", record->owner) ||
            !json_put_string(item, "rule", rule_get_name(foreign_deny_get_rule_kind(record))))
            return false;
    }
    return array && (!array->child || json_put(object, "foreign", TAKE(array)));
}

cJSON *listing_to_json(const struct config *config, const struct record_states *states)
{
    AUTO_JSON cJSON *object = cJSON_CreateObject();
    const struct record_status *primary = &states->primary;

    bool built = json_put_string(object, "primary", config->primary) &&
                 (primary->state == MRW_STATE_AVAILABLE ||
                  json_put_string(object, "state", state_get_name(primary->state))) &&
                 put_optional_path(object, "gitDir", primary->git_dir);
    for (mrw_kind kind = 0; built && (int)kind < KIND_COUNT; kind++) {
        const struct record_list *list = &config->lists[kind];
        cJSON *array = cJSON_AddArrayToObject(object, kind_get_key(kind));
        built = array;
        for (size_t i = 0; built && i < list->count; i++)
            built = json_push(array, record_to_json(&list->items[i], &states->lists[kind][i]));
    }
    built = built && json_put(object, "caps", caps_to_json(config)) &&
            put_foreign_denies(object, config);
    return built ? TAKE(object) : nullptr;
}

cJSON *error_to_json(const struct error *err)
{
    AUTO_JSON cJSON *object = cJSON_CreateObject();

    bool built = json_put_string(object, "code", error_code_get_name(err->code)) &&
                 json_put_string(object, "message", err->message) &&
                 json_put_string(object, "hint", err->hint) &&
                 (!*err->rule || json_put_string(object, "rule", err->rule));
    return built ? TAKE(object) : nullptr;
}

int error_from_json(const cJSON *object, struct error *err)
{
    return error_from_strings(json_get_string(object, "code"), json_get_string(object, "message"),
                              json_get_string(object, "hint"), err);
}

int error_from_strings(const char *code, const char *message, const char *hint_text,
                       struct error *err)
{
    if (!code || !message)
        return fail(err, MRW_E_DAEMON_UNAVAILABLE, "the daemon's error has no code or message");
    fail(err, error_code_parse(code), "%s", message);
    return hint(err, "%s", hint_text ?: "");
}
