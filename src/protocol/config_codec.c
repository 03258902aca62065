#include "protocol/config_codec.h"

#include "base/path.h"
#include "base/string_list.h"
#include "protocol/record_json.h"
#include "json/json_reader.h"

/* The columns of a row. The last two are omitted if both are unset. */
enum column {
    COLUMN_ID,
    COLUMN_PATH,
    COLUMN_RECORDED_PATH, /* true where it equals the path */
    COLUMN_ALIAS,
    COLUMN_ACCESS,
    COLUMN_ADDED_AT,
    COLUMN_SOCKET,
    COLUMN_VALIDATION_ERROR,
    COLUMN_COUNT,
};

/* The members of the result. Those below KIND_COUNT are the lists of each mrw_kind. */
enum member {
    MEMBER_PRIMARY = KIND_COUNT,
    MEMBER_USER_DIRS,
    MEMBER_CAPS,
    MEMBER_FOREIGN, /* the only optional one; its columns are path, owner and access */
    MEMBER_COUNT,
};

static const struct {
    const char *key;
    size_t offset;
} user_dir_fields[] = {
    {"home", offsetof(struct user_dirs, home)},
    {"stateDir", offsetof(struct user_dirs, state_dir)},
    {"stateDirSpelled", offsetof(struct user_dirs, state_dir_literal)},
    {"defaultStateDir", offsetof(struct user_dirs, default_state_dir)},
    {"ownDir", offsetof(struct user_dirs, cache_dir)},
};

static const char **get_user_dir_field(const struct user_dirs *user_dirs, size_t index)
{
    return (const char **)((const char *)user_dirs + user_dir_fields[index].offset);
}

void records_format_params(struct string_buffer *output, const char *primary, char *const search[])
{
    buffer_append(output, "{\"primary\":");
    buffer_append_json_string(output, primary);
    for (size_t i = 0; search && search[i]; i++) {
        buffer_append(output, i ? "," : ",\"search\":[");
        buffer_append_json_string(output, search[i]);
    }
    buffer_append(output, search && *search ? "]}" : "}");
}

static bool push_string(cJSON *row, const char *string)
{
    return json_push(row, string ? cJSON_CreateString(string) : cJSON_CreateNull());
}

static cJSON *encode_row(const struct record *record)
{
    AUTO_JSON cJSON *row = cJSON_CreateArray();
    bool same =
        record->path && record->recorded_path && strcmp(record->path, record->recorded_path) == 0;

    bool built =
        push_string(row, record->id) && push_string(row, record->path) &&
        (same ? json_push(row, cJSON_CreateTrue()) : push_string(row, record->recorded_path)) &&
        push_string(row, record->alias) && push_string(row, access_get_name(record->access)) &&
        push_string(row, record->added_at);
    if (built && (record->socket || record->validation_error))
        built = json_push(row, cJSON_CreateBool(record->socket)) &&
                push_string(row, record->validation_error);
    return built ? TAKE(row) : nullptr;
}

static bool put_user_dirs(cJSON *object, const struct user_dirs *user_dirs)
{
    for (size_t i = 0; i < COUNT_OF(user_dir_fields); i++) {
        const char *path = *get_user_dir_field(user_dirs, i);
        if (path && !json_put(object, user_dir_fields[i].key, json_encode_path(path)))
            return false;
    }
    return object;
}

static cJSON *encode_foreign_row(const struct record *record)
{
    const char *cells[] = {record->recorded_path, record->owner, access_get_name(record->access)};
    return cJSON_CreateStringArray(cells, COUNT_OF(cells));
}

static bool put_rows(cJSON *object, const char *key, const struct record_list *list,
                     cJSON *(*encode)(const struct record *))
{
    cJSON *rows = cJSON_AddArrayToObject(object, key);

    for (size_t i = 0; i < list->count; i++)
        if (!json_push(rows, encode(&list->items[i])))
            return false;
    return rows;
}

cJSON *config_encode(const struct config *config)
{
    AUTO_JSON cJSON *object = cJSON_CreateObject();

    bool built = json_put_string(object, "primary", config->primary) &&
                 put_user_dirs(cJSON_AddObjectToObject(object, "site"), &config->user_dirs);
    for (mrw_kind kind = 0; built && (int)kind < KIND_COUNT; kind++)
        built = put_rows(object, kind_get_key(kind), &config->lists[kind], encode_row);
    built = built && json_put(object, "caps", caps_to_json(config)) &&
            (config->foreign.count == 0 ||
             put_rows(object, "foreign", &config->foreign, encode_foreign_row));
    return built ? TAKE(object) : nullptr;
}

static bool read_user_dirs(struct json_reader *reader, struct config *config)
{
    const char *key;

    for (size_t i = 0; (key = json_read_key(reader, i)); i++) {
        size_t field = 0;
        while (field < COUNT_OF(user_dir_fields) && strcmp(key, user_dir_fields[field].key) != 0)
            field++;
        if (field == COUNT_OF(user_dir_fields)) {
            json_skip_value(reader);
            continue;
        }
        const char **path = get_user_dir_field(&config->user_dirs, field);
        if (*path)
            return false;
        *path = arena_copy(&config->arena, json_read_path(reader));
        if (!path_is_normalized(*path))
            return false;
    }
    return config->user_dirs.state_dir != nullptr;
}

static bool append_foreign_row(struct config *config, const char *const cells[])
{
    mrw_access access;

    return path_is_normalized(cells[0]) && path_is_normalized(cells[1]) &&
           access_parse(cells[2], &access, nullptr) == 0 &&
           config_append_foreign_deny(config, cells[0], cells[1], access);
}

static bool read_row(struct json_reader *reader, struct config *config, enum member member)
{
    const char *cells[COLUMN_COUNT] = {}; /* NULL unless the cell is a string */
    bool is_true[COLUMN_COUNT] = {};

    for (size_t i = 0; json_find_element(reader, i); i++) {
        char first = json_peek_byte(reader);
        if (i < COLUMN_COUNT)
            is_true[i] = first == 't';
        if (i < COLUMN_COUNT && first == '"')
            cells[i] = json_read_string(reader);
        else
            json_skip_value(reader);
    }
    if (member == MEMBER_FOREIGN)
        return append_foreign_row(config, cells);

    bool same = is_true[COLUMN_RECORDED_PATH];
    struct record record = {
        .id = cells[COLUMN_ID],
        .path = cells[COLUMN_PATH],
        .recorded_path = cells[same ? COLUMN_PATH : COLUMN_RECORDED_PATH],
        .alias = cells[COLUMN_ALIAS],
        .added_at = cells[COLUMN_ADDED_AT],
        .socket = is_true[COLUMN_SOCKET],
        .validation_error = cells[COLUMN_VALIDATION_ERROR],
    };
    bool valid = record.id && path_is_normalized(record.path) &&
                 (same || path_is_normalized(record.recorded_path));
    return (valid || record.validation_error) && config->lists[member].count < RECORDS_MAX &&
           access_parse(cells[COLUMN_ACCESS], &record.access, nullptr) == 0 &&
           config_append_record(config, (mrw_kind)member, &record);
}

static bool read_member(struct json_reader *reader, struct config *config, enum member member)
{
    if (member == MEMBER_USER_DIRS)
        return read_user_dirs(reader, config);
    if (member == MEMBER_PRIMARY) {
        config->primary = arena_copy(&config->arena, json_read_string(reader));
        return path_is_normalized(config->primary);
    }
    bool valid = true;
    for (size_t i = 0; valid && json_find_element(reader, i); i++) {
        const char *tool = member == MEMBER_CAPS ? json_read_string(reader) : nullptr;
        valid = member == MEMBER_CAPS ? tool && config_append_cap(config, tool)
                                      : read_row(reader, config, member);
    }
    return valid;
}

/* A list that is absent or malformed might have contained a deny, so it invalidates the result. */
static bool read_result(struct json_reader *reader, struct config *config)
{
    const char *keys[MEMBER_COUNT] = {[MEMBER_PRIMARY] = "primary", "site", "caps", "foreign"};
    bool seen[MEMBER_COUNT] = {};
    const char *key;

    for (int kind = 0; kind < KIND_COUNT; kind++)
        keys[kind] = kind_get_key(kind);
    for (size_t i = 0; (key = json_read_key(reader, i)); i++) {
        int member = find_name_index(keys, MEMBER_COUNT, key);
        if (member < 0)
            json_skip_value(reader);
        else if (seen[member] || !read_member(reader, config, member))
            return false;
        else
            seen[member] = true;
    }
    for (int i = 0; i < MEMBER_FOREIGN; i++)
        if (!seen[i])
            return false;
    return !reader->error && json_peek_byte(reader) == '\0';
}

struct config *config_decode(char *json, struct error *err)
{
    AUTO_CONFIG struct config *config = config_new(nullptr, &(struct user_dirs){});

    if (config && read_result(&JSON_READER(json), config))
        return TAKE(config);
    if (!config || config->arena.failed)
        return fail_memory_null(err);
    fail(err, MRW_E_DAEMON_UNAVAILABLE, "cannot decode the records that the daemon sent");
    return hint_null(err, "to restart the daemon: mrw daemon stop");
}
