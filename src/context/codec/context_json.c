/* Array elements are attached before they are filled in, so the top-level value owns every node. */
#include "context/codec/context_json.h"

#include "base/string_list.h"
#include "context/topology/topology.h"
#include "protocol/record_json.h"

/* Indexed by mrw_file_type, mrw_event_kind and enum export_action. */
static const char *const TYPE_NAMES[] = {"file", "directory", "symlink", "other"};
static const char *const EVENT_NAMES[] = {"created", "changed", "removed", "overflow"};
static const char *const ACTION_NAMES[] = {"add", "update", "keep", "skip"};

const char *get_file_type_name(mrw_file_type type)
{
    return TYPE_NAMES[type];
}

const char *get_export_action_name(enum export_action action)
{
    return ACTION_NAMES[action];
}

cJSON *topology_to_json(const char *text, const struct grants *grants)
{
    const struct config *config = grants->policy->config;
    AUTO_JSON cJSON *json = cJSON_CreateObject();
    bool ok = json_put_string(json, "text", text) &&
              json_put_string(json, "primary", config->primary) &&
              json_put_bool(json, "writable", grants_allow_write(grants, config->primary)) &&
              json_put_string(json, "notice", grants->notice) &&
              json_put(json, "roots", cJSON_CreateArray());
    for (size_t i = 0; ok && i < config->lists[MRW_KIND_ROOT].count; i++) {
        cJSON *item = record_to_json(&config->lists[MRW_KIND_ROOT].items[i],
                                     &grants->states.lists[MRW_KIND_ROOT][i]);
        ok = json_push(json_get(json, "roots"), item) &&
             json_put_bool(item, "writable", topology_is_writable(grants, MRW_KIND_ROOT, i));
    }
    return ok ? TAKE(json) : nullptr;
}

cJSON *delivery_to_json(const mrw_delivery *delivery)
{
    AUTO_JSON cJSON *json = cJSON_CreateObject();
    bool ok = json_put_string(json, "text", delivery->text) &&
              json_put_string(json, "ledger", delivery->ledger) &&
              json_put_bool(json, "more", delivery->more);
    return ok ? TAKE(json) : nullptr;
}

cJSON *owner_to_json(const mrw_owner *owner)
{
    AUTO_JSON cJSON *json = cJSON_CreateObject();
    bool ok = json_put_path(json, "root", owner->root) && json_put_string(json, "id", owner->id) &&
              json_put_string(json, "alias", owner->alias) &&
              json_put_path(json, "path", owner->path);
    return ok ? TAKE(json) : nullptr;
}

static bool put_file_status(cJSON *object, const mrw_file_status *status)
{
    return json_put_string(object, "type", TYPE_NAMES[status->type]) &&
           json_put_bool(object, "symlink", status->symlink) &&
           json_put_integer(object, "size", status->size) &&
           json_put_integer(object, "modifiedMs", status->modified_ms);
}

cJSON *file_status_to_json(const char *path, const mrw_file_status *status)
{
    AUTO_JSON cJSON *json = cJSON_CreateObject();
    return json_put_path(json, "path", path) && put_file_status(json, status) ? TAKE(json)
                                                                              : nullptr;
}

cJSON *directory_to_json(const mrw_directory *directory)
{
    AUTO_JSON cJSON *json = cJSON_CreateObject();
    bool ok = json_put_path(json, "path", directory->path) &&
              json_put_integer(json, "total", directory->total) &&
              json_put_integer(json, "limit", directory->limit) &&
              json_put_bool(json, "truncated", directory->next) &&
              json_put_string(json, "next", directory->next) &&
              json_put(json, "entries", cJSON_CreateArray());
    cJSON *entries = json_get(json, "entries");
    for (const mrw_entry *const *entry = directory->entries; ok && *entry; entry++) {
        cJSON *item = cJSON_CreateObject();
        ok = json_push(entries, item) && json_put_path(item, "name", (*entry)->name) &&
             put_file_status(item, &(*entry)->status);
    }
    return ok ? TAKE(json) : nullptr;
}

static bool put_base64(cJSON *object, const char *bytes, size_t length)
{
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    AUTO_FREE char *encoded = calloc((length + 2) / 3 * 4 + 1, 1);
    if (!encoded)
        return false;
    char *output = encoded;
    for (size_t offset = 0; offset < length; offset += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (offset + i < length ? (unsigned char)bytes[offset + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *output++ = offset + i <= length ? DIGITS[group >> (18 - 6 * i) & 63] : '=';
    }
    return json_put_string(object, "base64", encoded);
}

cJSON *content_to_json(const mrw_content *content)
{
    AUTO_JSON cJSON *json = cJSON_CreateObject();
    bool ok = json_put_path(json, "path", content->path) &&
              json_put_integer(json, "size", content->size) &&
              json_put_integer(json, "length", content->length) &&
              json_put_bool(json, "truncated", content->truncated) &&
              (content->text ? json_put_string(json, "text", content->data)
                             : put_base64(json, content->data, content->length));
    return ok ? TAKE(json) : nullptr;
}

cJSON *event_to_json(const char *directory, const mrw_event *event)
{
    AUTO_JSON cJSON *json = cJSON_CreateObject();
    bool ok = json_put_string(json, "event", EVENT_NAMES[event->kind]) &&
              json_put_path(json, "directory", directory) &&
              json_put_path(json, "name", event->name);
    return ok ? TAKE(json) : nullptr;
}

bool event_from_json(const cJSON *json, mrw_event *event)
{
    const char *kind = json_get_string(json, "event"), *name = json_get_string(json, "name");
    int index = kind && name ? find_name_index(EVENT_NAMES, COUNT_OF(EVENT_NAMES), kind) : -1;
    if (index >= 0)
        *event = (mrw_event){.kind = (mrw_event_kind)index, .name = name};
    return index >= 0;
}

/* Appends the root that `entry` would add to `array`. Returns the new element, or nullptr. */
static cJSON *push_import_root(cJSON *array, const mrw_import_entry *entry)
{
    cJSON *item = cJSON_CreateObject();
    bool ok = json_push(array, item) && json_put_path(item, "path", entry->path) &&
              json_put_path(item, "recordedPath", entry->recorded_path) &&
              json_put_string(item, "alias", entry->alias) &&
              json_put_string(item, "access", access_get_name(entry->access));
    return ok ? item : nullptr;
}

cJSON *import_additions_to_json(const mrw_import *import)
{
    AUTO_JSON cJSON *roots = cJSON_CreateArray();
    for (const mrw_import_entry *const *entry = import->entries; *entry; entry++)
        if (!(*entry)->skipped && !push_import_root(roots, *entry))
            return nullptr;
    return TAKE(roots);
}

cJSON *import_to_json(const mrw_import *import)
{
    AUTO_JSON cJSON *json = cJSON_CreateObject();
    bool ok = json_put_string(json, "format", import->format) &&
              json_put(json, "entries", cJSON_CreateArray()) &&
              json_put(json, "roots", import_additions_to_json(import));
    for (const mrw_import_entry *const *entry = import->entries; ok && *entry; entry++) {
        const char *code = (*entry)->skipped ? error_code_get_name((*entry)->skipped) : nullptr;
        cJSON *item = push_import_root(json_get(json, "entries"), *entry);
        ok = json_put_string(item, "written", (*entry)->written) &&
             json_put_string(item, "skipped", code) &&
             json_put_string(item, "reason", (*entry)->reason);
    }
    return ok ? TAKE(json) : nullptr;
}

cJSON *export_to_json(const struct workspace_export *result)
{
    AUTO_JSON cJSON *json = cJSON_CreateObject();
    bool ok = json_put_bool(json, "changed", result->changed) &&
              json_put(json, "differences", cJSON_CreateArray());
    for (size_t i = 0; ok && i < result->difference_count; i++) {
        cJSON *item = cJSON_CreateObject();
        ok = json_push(json_get(json, "differences"), item) &&
             json_put_string(item, "action", ACTION_NAMES[result->differences[i].action]) &&
             json_put_path(item, "written", result->differences[i].written) &&
             json_put_string(item, "detail", result->differences[i].detail);
    }
    return ok ? TAKE(json) : nullptr;
}
