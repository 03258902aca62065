/* Validation is strict, so that a typo is an error instead of an ignored setting. */
#include "hosts/agent/profile.h"

#include <ctype.h>
#include <string.h>

#include "json/json.h"
#include "json/jsonc.h"

static const char *const PLACEHOLDERS[PLACEHOLDER_COUNT] = {"{primary}", "{state}", "{context}",
                                                            "{contextFile}", "{root}"};

/* Returns the index of the {word} at `cursor`, PLACEHOLDER_COUNT if it is unknown, or -1 if there
 * is none. Other braces, as in JSON or ${NAME}, are literal text. */
static int parse_placeholder(const char *start, const char *cursor)
{
    if (*cursor != '{' || (cursor > start && cursor[-1] == '$'))
        return -1;
    size_t length = 1;
    while (isalpha((unsigned char)cursor[length]))
        length++;
    int index = 0;
    while (index < PLACEHOLDER_COUNT && strncmp(PLACEHOLDERS[index], cursor, length + 1) != 0)
        index++;
    return length > 1 && cursor[length] == '}' ? index : -1;
}

void agent_profile_expand(const struct string_list *templates,
                          const char *const values[PLACEHOLDER_COUNT], struct string_list *out)
{
    for (size_t i = 0; i < templates->count; i++) {
        AUTO_BUFFER struct string_buffer text = {};
        for (const char *cursor = templates->items[i]; *cursor;) {
            int index = parse_placeholder(templates->items[i], cursor);
            if (index >= 0 && index < PLACEHOLDER_COUNT) {
                buffer_append(&text, values[index]);
                cursor += strlen(PLACEHOLDERS[index]);
            } else {
                buffer_append_n(&text, cursor++, 1);
            }
        }
        strlist_add(out, text.data ? text.data : "");
        out->arena.failed |= text.failed;
    }
}

enum value_syntax {
    TEMPLATE,
    ROOT_TEMPLATE,
    NONEMPTY,
    VARIABLE_NAME,
    ABSOLUTE_PATH,
    RELATIVE_PATH,
    FILE_NAME,
    HOME_FILE_NAME, /* a FILE_NAME that may start with "~/" */
};

#define FIELD(name) offsetof(struct agent_profile, name)

static const struct profile_key {
    const char *name;
    int json_type; /* a string, or an array or object of strings */
    size_t offset;
    enum value_syntax syntax;
} KEYS[] = {
    {"command", cJSON_Array, FIELD(command), TEMPLATE},
    {"rootArguments", cJSON_Array, FIELD(root_arguments), ROOT_TEMPLATE},
    {"arguments", cJSON_Array, FIELD(arguments), TEMPLATE},
    {"environment", cJSON_Object, FIELD(environment), TEMPLATE},
    {"home", cJSON_String, FIELD(home), ABSOLUTE_PATH},
    {"homeVariable", cJSON_String, FIELD(home_variable), VARIABLE_NAME},
    {"instructions", cJSON_Array, FIELD(instructions), FILE_NAME},
    {"copy", cJSON_Array, FIELD(copy), HOME_FILE_NAME},
    {"link", cJSON_Array, FIELD(link), FILE_NAME},
    {"login", cJSON_String, FIELD(login), FILE_NAME},
    {"loginKeys", cJSON_Array, FIELD(login_keys), NONEMPTY},
    {"projectSettings", cJSON_Array, FIELD(project_settings), RELATIVE_PATH},
};

/* Returns the reason why `value` does not match `syntax`, or nullptr. */
static const char *find_syntax_error(enum value_syntax syntax, const char *value)
{
    bool has_tilde = strncmp(value, "~/", 2) == 0;
    switch (syntax) {
    case NONEMPTY:
        return *value ? nullptr : "is empty";
    case VARIABLE_NAME:
        return *value && !strchr(value, '=') ? nullptr : "is not the name of a variable";
    case ABSOLUTE_PATH:
        return *value == '/' || has_tilde ? nullptr : "must start with / or ~/";
    case RELATIVE_PATH:
        return *value && *value != '/' && !strstr(value, "..") ? nullptr
                                                               : "must be a path below a root";
    case HOME_FILE_NAME:
        return find_syntax_error(FILE_NAME, has_tilde ? value + 2 : value);
    case FILE_NAME:
        if (*value && !strchr(value, '/') && strcmp(value, ".") != 0 && strcmp(value, "..") != 0)
            return nullptr;
        return "must be a file's name, with no directory";
    default:
        int limit = syntax == ROOT_TEMPLATE ? PLACEHOLDER_COUNT : PLACEHOLDER_ROOT;
        for (const char *cursor = value; *cursor; cursor++)
            if (parse_placeholder(value, cursor) >= limit)
                return "has a placeholder other than {primary}, {state}, {context}, {contextFile} "
                       "and, in \"rootArguments\", {root}";
        return nullptr;
    }
}

static int validate_value(const char *key, enum value_syntax syntax, const char *value,
                          struct error *err)
{
    const char *reason = find_syntax_error(syntax, value);
    return reason ? fail(err, MRW_E_INVALID_FILE, "\"%s\" in \"%s\" %s", value, key, reason) : 0;
}

static int parse_member(const struct profile_key *key, const cJSON *member,
                        struct agent_profile *profile, struct error *err)
{
    bool has_type = member->type == key->json_type;
    for (const cJSON *item = member->child; item; item = item->next)
        has_type &= cJSON_IsString(item);
    if (!has_type)
        return fail(err, MRW_E_INVALID_FILE, "\"%s\" must be %s", key->name,
                    key->json_type == cJSON_String  ? "a string"
                    : key->json_type == cJSON_Array ? "an array of strings"
                                                    : "an object of strings");

    void *field = (char *)profile + key->offset;
    if (key->json_type == cJSON_String) {
        if (!(*(const char **)field = arena_copy(&profile->arena, member->valuestring)))
            return fail_memory(err);
        return validate_value(key->name, key->syntax, member->valuestring, err);
    }
    struct string_list *list = field;
    for (const cJSON *item = member->child; item; item = item->next) {
        if (item->string)
            strlist_printf(list, "%s=%s", item->string, item->valuestring);
        else
            strlist_add(list, item->valuestring);
        if (list->arena.failed)
            return fail_memory(err);
        if ((item->string && validate_value(key->name, VARIABLE_NAME, item->string, err) < 0) ||
            validate_value(key->name, key->syntax, list->items[list->count - 1], err) < 0)
            return -1;
    }
    return 0;
}

static const struct profile_key *find_key(const char *name, struct error *err)
{
    AUTO_BUFFER struct string_buffer names = {};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        if (strcmp(KEYS[i].name, name) == 0)
            return &KEYS[i];
        buffer_printf(&names, "%s%s", i ? ", " : "", KEYS[i].name);
    }
    if (names.failed)
        return fail_memory_null(err);
    return fail_null(err, MRW_E_INVALID_FILE, "\"%s\" is not one of the keys %s", name, names.data);
}

int agent_profile_parse(const char *bytes, size_t length, struct agent_profile *profile,
                        struct error *err)
{
    AUTO_BUFFER struct string_buffer text = {};
    buffer_append_n(&text, bytes, length);
    if (text.failed)
        return fail_memory(err);
    jsonc_blank_extras(text.data, length);
    AUTO_JSON cJSON *json = json_parse(text.data, length, MRW_E_INVALID_FILE, err);
    if (!cJSON_IsObject(json))
        return json ? fail(err, MRW_E_INVALID_FILE, "a profile must be a JSON object") : -1;
    for (const cJSON *member = json->child; member; member = member->next) {
        const struct profile_key *key = find_key(member->string, err);
        if (!key || parse_member(key, member, profile, err) < 0)
            return -1;
    }

    if (profile->command.count == 0 || !*profile->command.items[0])
        return fail(err, MRW_E_INVALID_FILE, "\"command\" must name the agent's program");
    if (!profile->home &&
        (profile->home_variable || profile->login || profile->copy.count || profile->link.count))
        return fail(err, MRW_E_INVALID_FILE,
                    "\"homeVariable\", \"copy\", \"link\" and \"login\" need a \"home\"");
    return 0;
}

void agent_profile_clear(struct agent_profile *profile)
{
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        if (KEYS[i].json_type != cJSON_String)
            strlist_clear((void *)((char *)profile + KEYS[i].offset));
    arena_clear(&profile->arena);
}
