/* The stored format: see file_format.h, and docs/protocol.md. Malformed data is never skipped,
 * because it may be a restriction: it makes a record invalid or the whole file unavailable. */
#include "daemon/store/file_format.h"

#include <string.h>

#include "base/path.h"
#include "base/string_list.h"
#include "config/validate.h"
#include "protocol/record_json.h"

constexpr int FORMAT_VERSION = 1;
constexpr int VALUES_MAX = 16384;

static const char *const file_keys[] = {"version",   "primary",    "roots",
                                        "protected", "allowances", "caps"};
static const char *const record_keys[] = {"id",     "path",    "recordedPath", "alias",
                                          "access", "addedAt", "socket"};

static const cJSON *get_first_element(const cJSON *json, const char *key)
{
    return cJSON_GetArrayItem(json_get(json, key), 0);
}

static int check_version(const cJSON *json, struct error *err)
{
    double version = cJSON_GetNumberValue(json_get(json, "version"));

    if (version == FORMAT_VERSION)
        return 0;
    if (!(version > FORMAT_VERSION))
        return fail(err, MRW_E_STORAGE_UNAVAILABLE, "the file has no \"version\": 1");
    fail(err, MRW_E_STORAGE_UNAVAILABLE, "the file has version %g, from a newer mrw", version);
    return hint(err, "upgrade mrw, then: mrw daemon stop");
}

static int check_list(const cJSON *json, const char *key, bool required, struct error *err)
{
    const cJSON *list = json_get(json, key);

    if ((list || required) && !cJSON_IsArray(list))
        return fail(err, MRW_E_STORAGE_UNAVAILABLE, "\"%s\" is not an array", key);
    if (cJSON_GetArraySize(list) > RECORDS_MAX)
        return fail(err, MRW_E_STORAGE_UNAVAILABLE, "\"%s\" has more than %d entries", key,
                    RECORDS_MAX);
    return 0;
}

static int check_file(const cJSON *json, struct error *err)
{
    if (!cJSON_IsObject(json))
        return fail(err, MRW_E_STORAGE_UNAVAILABLE, "the file is not a JSON object");
    const char *miscased = json_find_miscased_key(json, file_keys, COUNT_OF(file_keys));
    if (miscased)
        return fail(err, MRW_E_STORAGE_UNAVAILABLE, "the key \"%s\" is not in lower case",
                    miscased);
    if (check_version(json, err) < 0)
        return -1;

    if (!path_is_normalized(json_get_string(json, "primary")))
        return fail(err, MRW_E_STORAGE_UNAVAILABLE, "\"primary\" is not a canonical path");
    for (int kind = 0; kind < KIND_COUNT; kind++)
        if (check_list(json, RECORD_KINDS[kind].key, RECORD_KINDS[kind].is_required, err) < 0)
            return -1;
    if (check_list(json, "caps", false, err) < 0)
        return -1;

    for (const cJSON *cap = get_first_element(json, "caps"); cap; cap = cap->next)
        if (!cJSON_IsString(cap))
            return fail(err, MRW_E_STORAGE_UNAVAILABLE, "a \"caps\" entry is not a string");
    return 0;
}

cJSON *store_file_parse(const char *bytes, size_t length, struct error *err)
{
    ENSURE_ERROR(err);
    AUTO_JSON cJSON *json =
        json_parse_bounded(bytes, length, VALUES_MAX, MRW_E_STORAGE_UNAVAILABLE, err);

    if (!json && err->code != MRW_E_NO_MEMORY)
        fail(err, MRW_E_STORAGE_UNAVAILABLE, "%s", err->message);
    return json && check_file(json, err) == 0 ? TAKE(json) : nullptr;
}

static bool is_null_or_type(const cJSON *value, cJSON_bool (*has_type)(const cJSON *))
{
    return !value || cJSON_IsNull(value) || has_type(value);
}

/* Sets `record->access`. Returns an error that config_validate() cannot detect, or nullptr. */
static const char *validate_record_json(const cJSON *object, mrw_kind kind, struct record *record)
{
    const cJSON *access = json_get(object, "access");

    if (!cJSON_IsObject(object))
        return "the record is not a JSON object";
    /* If the access is ambiguous, the most restrictive value applies. */
    record->access = MRW_ACCESS_READ_ONLY;
    if (json_find_miscased_key(object, record_keys, COUNT_OF(record_keys)))
        return "a record key has the wrong letter case";
    if (!access)
        record->access = MRW_ACCESS_INHERIT;
    else if (!cJSON_IsString(access) ||
             access_parse(access->valuestring, &record->access, nullptr) < 0)
        return "\"access\" is not inherit, read-only or read-write";

    if (!is_null_or_type(json_get(object, "alias"), cJSON_IsString) ||
        !is_null_or_type(json_get(object, "addedAt"), cJSON_IsString) ||
        !is_null_or_type(json_get(object, "socket"), cJSON_IsBool))
        return "alias, addedAt or socket has the wrong type";
    return record->socket && !RECORD_KINDS[kind].accepts_socket
               ? "only an allowance can be a socket"
               : nullptr;
}

static bool decode_record(const cJSON *object, mrw_kind kind, struct config *config)
{
    AUTO_BUFFER struct string_buffer source_text = {};
    struct record record = {
        .id = json_get_string(object, "id"),
        .path = json_get_string(object, "path"),
        .recorded_path = json_get_string(object, "recordedPath"),
        .alias = json_get_string(object, "alias"),
        .added_at = json_get_string(object, "addedAt"),
        .socket = json_is_true(object, "socket"),
    };

    record.validation_error = validate_record_json(object, kind, &record);
    /* A valid record without unknown keys can be serialized from its fields. */
    if (record.validation_error || !record.id || !record.path || !record.recorded_path ||
        json_find_unknown_key(object, record_keys, COUNT_OF(record_keys)))
        buffer_append_json(&source_text, object);
    record.stored = source_text.data;
    return !source_text.failed && config_append_record(config, kind, &record);
}

struct config *store_file_decode(const cJSON *json, const char *primary,
                                 const struct user_dirs *user_dirs)
{
    AUTO_CONFIG struct config *config = config_new(primary, user_dirs);
    if (!config)
        return nullptr;

    for (int kind = 0; kind < KIND_COUNT; kind++)
        for (auto item = get_first_element(json, RECORD_KINDS[kind].key); item; item = item->next)
            if (!decode_record(item, kind, config))
                return nullptr;
    /* Duplicate caps are merged, so that one removal deletes the cap. */
    for (const cJSON *cap = get_first_element(json, "caps"); cap; cap = cap->next)
        if (find_name_index(config->caps, config->cap_count, cap->valuestring) < 0 &&
            !config_append_cap(config, cap->valuestring))
            return nullptr;
    config_validate(config);
    return TAKE(config);
}

static bool copy_unknown_keys(const cJSON *from, const char *const known[], size_t count, cJSON *to)
{
    for (const cJSON *item = from ? from->child : nullptr; item; item = item->next)
        if (find_name_index(known, count, item->string) < 0 &&
            !json_put(to, item->string, cJSON_Duplicate(item, true)))
            return false;
    return true;
}

static cJSON *encode_record(const struct record *record)
{
    struct record fields = *record;

    AUTO_JSON cJSON *source =
        record->stored ? json_parse(record->stored, strlen(record->stored), MRW_E_IO, nullptr)
                       : nullptr;
    if (record->stored && (!source || record->validation_error))
        return TAKE(source);

    fields.validation_error = nullptr;
    AUTO_JSON cJSON *object = record_to_json(&fields, nullptr);
    return copy_unknown_keys(source, record_keys, COUNT_OF(record_keys), object) ? TAKE(object)
                                                                                 : nullptr;
}

static cJSON *encode_config(const struct config *config, const cJSON *previous)
{
    AUTO_JSON cJSON *json = cJSON_CreateObject();

    if (!json_put(json, "version", cJSON_CreateNumber(FORMAT_VERSION)) ||
        !json_put_string(json, "primary", config->primary))
        return nullptr;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        const struct record_list *list = &config->lists[kind];
        if (list->count == 0 && !RECORD_KINDS[kind].is_required)
            continue;
        cJSON *array = cJSON_CreateArray();
        if (!json_put(json, RECORD_KINDS[kind].key, array))
            return nullptr;
        for (size_t i = 0; i < list->count; i++)
            if (!json_push(array, encode_record(&list->items[i])))
                return nullptr;
    }
    if ((config->cap_count > 0 && !json_put(json, "caps", caps_to_json(config))) ||
        !copy_unknown_keys(previous, file_keys, COUNT_OF(file_keys), json))
        return nullptr;
    return TAKE(json);
}

int store_file_serialize(const struct config *config, const cJSON *previous,
                         struct string_buffer *out, struct error *err)
{
    if (config_is_empty(config) &&
        (!previous || !json_find_unknown_key(previous, file_keys, COUNT_OF(file_keys))))
        return 0;

    AUTO_JSON cJSON *json = encode_config(config, previous);
    AUTO_FREE char *printed = json ? cJSON_Print(json) : nullptr;
    if (!printed)
        return fail_memory(err);
    /* The output must be within the limits for reading it. */
    if (strlen(printed) >= STORE_FILE_BYTES_MAX || json_count_values(json) > VALUES_MAX) {
        fail(err, MRW_E_TOO_LARGE, "the records of %s would be too large to store",
             config->primary);
        return hint(err, "the limit is 1 MiB per workspace; remove records, or use shorter paths");
    }
    buffer_printf(out, "%s\n", printed);
    return out->failed ? fail_memory(err) : 0;
}
