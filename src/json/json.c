#include "json/json.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/string_list.h"
#include "base/utf8.h"

static cJSON *fail_at(const char *start, const char *position, const char *reason, mrw_code code,
                      struct error *err)
{
    size_t line = 1, column = 1;

    for (; start < position; start++) {
        line += *start == '\n';
        column = *start == '\n' ? 1 : column + ((*start & 0xc0) != 0x80);
    }
    return fail_null(err, code, "%s at line %zu, column %zu", reason, line, column);
}

/* Returns a key that occurs twice in one object, or NULL. `keys` is a buffer for sorting. */
static const char *find_duplicate_key(const cJSON *value, const char *keys[])
{
    const char *duplicate = nullptr;
    size_t count = 0;

    for (const cJSON *item = value->child; item && item->string; item = item->next)
        keys[count++] = item->string;
    qsort(keys, count, sizeof(*keys), compare_strings);
    for (size_t i = 1; i < count; i++)
        if (strcmp(keys[i - 1], keys[i]) == 0)
            return keys[i];
    for (const cJSON *item = value->child; item && !duplicate; item = item->next)
        duplicate = item->child ? find_duplicate_key(item, keys) : nullptr;
    return duplicate;
}

cJSON *json_parse_bounded(const char *bytes, size_t length, size_t values_max, mrw_code code,
                          struct error *err)
{
    const char *start = bytes + utf8_get_bom_length(bytes, length), *stop = start;
    struct json_reader reader = {.cursor = (char *)start, .end = bytes + length};

    /* cJSON alone would accept invalid UTF-8, and truncate a string at NUL or a malformed \u. */
    json_skip_value(&reader);
    if (reader.error)
        return fail_at(start, reader.cursor, start == reader.end ? "no JSON value" : reader.error,
                       code, err);
    json_peek_byte(&reader);
    if (reader.cursor < reader.end)
        return fail_at(start, reader.cursor, "text after the JSON value", code, err);
    if (reader.value_count > values_max)
        return fail_null(err, MRW_E_TOO_LARGE, "more than %zu JSON values", values_max);

    /* `stop` replaces cJSON's global error pointer, which is not thread-safe. */
    errno = 0;
    AUTO_JSON cJSON *value = cJSON_ParseWithLengthOpts(start, reader.end - start, &stop, false);
    if (value ? stop < reader.end && !isspace((unsigned char)*stop) : errno != ENOMEM)
        return fail_at(start, stop, "invalid JSON", code, err);
    AUTO_FREE const char **keys = value ? malloc(reader.value_count * sizeof(*keys)) : nullptr;
    if (!keys)
        return fail_memory_null(err);
    const char *duplicate = find_duplicate_key(value, keys);
    if (duplicate)
        return fail_null(err, code, "the key \"%.200s\" appears twice in one object", duplicate);
    return TAKE(value);
}

cJSON *json_parse(const char *bytes, size_t length, mrw_code code, struct error *err)
{
    return json_parse_bounded(bytes, length, SIZE_MAX, code, err);
}

size_t json_count_values(const cJSON *value)
{
    size_t count = !value->child && (cJSON_IsArray(value) || cJSON_IsObject(value)) ? 2 : 1;

    for (const cJSON *item = value->child; item; item = item->next)
        count += json_count_values(item);
    return count;
}

cJSON *json_get(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : nullptr;
}

const char *json_get_string(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(json_get(object, key));
}

const char *json_get_string_or_empty(const cJSON *object, const char *key)
{
    return json_get_string(object, key) ?: "";
}

bool json_is_true(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(json_get(object, key));
}

bool json_get_integer(const cJSON *value, int64_t *number)
{
    constexpr double exact_max = 9007199254740992.0;
    double real = cJSON_GetNumberValue(value);

    if (!(real >= -exact_max && real <= exact_max) || real != (double)(int64_t)real)
        return false;
    *number = (int64_t)real;
    return true;
}

const char *json_find_miscased_key(const cJSON *object, const char *const known[], size_t count)
{
    for (const cJSON *item = cJSON_IsObject(object) ? object->child : nullptr; item;
         item = item->next)
        for (size_t i = 0; i < count; i++)
            if (strcasecmp(item->string, known[i]) == 0 && strcmp(item->string, known[i]) != 0)
                return item->string;
    return nullptr;
}

const char *json_find_unknown_key(const cJSON *object, const char *const known[], size_t count)
{
    for (const cJSON *item = cJSON_IsObject(object) ? object->child : nullptr; item;
         item = item->next)
        if (find_name_index(known, count, item->string) < 0)
            return item->string;
    return nullptr;
}

bool json_put(cJSON *object, const char *key, cJSON *value)
{
    if (object && value && cJSON_AddItemToObject(object, key, value))
        return true;
    cJSON_Delete(value);
    return false;
}

bool json_push(cJSON *array, cJSON *value)
{
    if (array && value && cJSON_AddItemToArray(array, value))
        return true;
    cJSON_Delete(value);
    return false;
}

bool json_put_string(cJSON *object, const char *key, const char *string)
{
    return json_put(object, key, string ? cJSON_CreateString(string) : cJSON_CreateNull());
}

bool json_put_path(cJSON *object, const char *key, const char *path)
{
    if (!path || utf8_is_valid(path, strlen(path)))
        return json_put_string(object, key, path);
    AUTO_BUFFER struct string_buffer escaped = {};
    buffer_append_escaped(&escaped, path);
    return !escaped.failed && json_put_string(object, key, escaped.data);
}

cJSON *json_encode_path(const char *path)
{
    if (utf8_is_valid(path, strlen(path)))
        return cJSON_CreateString(path);

    AUTO_JSON cJSON *bytes = cJSON_CreateArray();
    for (; *path; path++)
        if (!json_push(bytes, cJSON_CreateNumber((unsigned char)*path)))
            return nullptr;
    return TAKE(bytes);
}

const char *json_decode_path(const cJSON *value, struct arena *arena)
{
    if (!cJSON_IsArray(value))
        return cJSON_GetStringValue(value);

    char *path = arena_alloc(arena, (size_t)cJSON_GetArraySize(value) + 1);
    char *end = path;
    for (const cJSON *item = value->child; path && item; item = item->next) {
        int64_t byte;
        if (!json_get_integer(item, &byte) || byte < 1 || byte > UINT8_MAX)
            return nullptr;
        *end++ = (char)byte;
    }
    return path;
}

const char *json_find_invalid_utf8(const cJSON *value)
{
    const char *string = cJSON_GetStringValue(value);
    if (string)
        return utf8_is_valid(string, strlen(string)) ? nullptr : string;
    for (const cJSON *item = value ? value->child : nullptr; item && !string; item = item->next)
        string = json_find_invalid_utf8(item);
    return string;
}

bool json_put_bool(cJSON *object, const char *key, bool value)
{
    return json_put(object, key, cJSON_CreateBool(value));
}

/* cJSON would round a large number, and reparses each printed number to check it. */
bool json_put_integer(cJSON *object, const char *key, int64_t value)
{
    char digits[24];
    snprintf(digits, sizeof(digits), "%" PRId64, value);
    return json_put(object, key, cJSON_CreateRaw(digits));
}

cJSON *json_create_string_array(char *const strings[])
{
    AUTO_JSON cJSON *array = cJSON_CreateArray();

    for (; strings && *strings; strings++)
        if (!json_push(array, cJSON_CreateString(*strings)))
            return nullptr;
    return TAKE(array);
}

/* A host may have replaced the allocator with cJSON_InitHooks(). */
DEFINE_CLEANUP(char *, cJSON_free)

void buffer_append_json(struct string_buffer *buffer, const cJSON *value)
{
    CLEANUP(cJSON_freep) char *printed = value ? cJSON_PrintUnformatted(value) : nullptr;

    buffer->failed |= !printed;
    buffer_append(buffer, printed ?: "");
}

void buffer_append_json_string(struct string_buffer *buffer, const char *string)
{
    buffer_append(buffer, "\"");
    while (*string) {
        size_t length = 0;
        while ((unsigned char)string[length] >= ' ' && string[length] != '"' &&
               string[length] != '\\')
            length++;
        buffer_append_n(buffer, string, length);
        string += length;
        if (*string)
            buffer_printf(buffer, "\\u%04x", (unsigned)*string++);
    }
    buffer_append(buffer, "\"");
}

void buffer_append_json_escaped(struct string_buffer *buffer, const cJSON *value)
{
    CLEANUP(cJSON_freep) char *printed = value ? cJSON_PrintUnformatted(value) : nullptr;
    buffer->failed |= !printed;
    if (!printed)
        return;

    const char *pending = printed, *end = printed + strlen(printed);
    for (const char *cursor = pending, *next; cursor < end; cursor = next) {
        unsigned code_point = (unsigned char)*cursor;
        size_t size = code_point < 0x80 ? 1 : utf8_decode(cursor, end - cursor, &code_point);
        next = cursor + (size ?: 1);
        if (size == 0 || is_control_character(code_point)) {
            buffer_append_n(buffer, pending, cursor - pending);
            buffer_printf(buffer, "\\u%04x", size ? code_point : 0xfffd);
            pending = next;
        }
    }
    buffer_append_n(buffer, pending, end - pending);
}
