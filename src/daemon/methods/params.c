/* Checks the keys and types of parameters: see params.h. */
#include "daemon/methods/params.h"

#include <stdio.h>
#include <string.h>

#include "base/path.h"
#include "protocol/unreached.h"

/* Whether `name` is one of the space-separated `names`. */
static bool contains_name(const char *names, const char *name)
{
    while (*names) {
        size_t length = strcspn(names, " ");
        if (strncmp(names, name, length) == 0 && name[length] == '\0')
            return true;
        names += length + (names[length] == ' ');
    }
    return false;
}

static int fail_unknown_key(const struct method *method, const char *key, struct error *err)
{
    fail(err, MRW_E_USAGE, "the method '%s' has no parameter \"%.100s\"", method->name, key);
    if (!*method->parameters && method->flags & METHOD_GLOBAL)
        return hint(err, "the method takes no parameters");
    return hint(err, "the method's case-sensitive parameters are:%s%s%s",
                method->flags & METHOD_GLOBAL ? "" : " primary", *method->parameters ? " " : "",
                method->parameters);
}

/* Checks the keys of each object in the parameter `array`. */
static int check_element_keys(const struct method *method, const cJSON *array, struct error *err)
{
    for (const cJSON *item = array->child; item; item = item->next) {
        for (const cJSON *key = cJSON_IsObject(item) ? item->child : nullptr; key;
             key = key->next) {
            char name[128];
            snprintf(name, sizeof(name), "%s.%s", array->string, key->string);
            if (!contains_name(method->parameters, name))
                return fail_unknown_key(method, name, err);
        }
    }
    return 0;
}

int params_check_keys(const struct method *method, const cJSON *params, struct error *err)
{
    if (!params || method->flags & METHOD_EXTENSIBLE)
        return 0;
    for (const cJSON *member = params->child; member; member = member->next) {
        /* mrw_request() adds "primary" to every request, also for a global method. */
        if (strcmp(member->string, "primary") == 0)
            continue;
        if ((method->edit || method->flags & METHOD_ENFORCES) &&
            strcmp(member->string, REPORT_UNREACHED_KEY) == 0) {
            if (params_read_bool(params, REPORT_UNREACHED_KEY, &(bool){}, err) < 0)
                return -1;
            continue;
        }
        if (strchr(member->string, '.') || !contains_name(method->parameters, member->string))
            return fail_unknown_key(method, member->string, err);
        if (cJSON_IsArray(member) && check_element_keys(method, member, err) < 0)
            return -1;
    }
    return 0;
}

static int fail_type(const char *key, const char *type, struct error *err)
{
    return fail(err, MRW_E_USAGE, "the parameter \"%s\" must be %s", key, type);
}

static bool has_value(const cJSON *params, const char *key)
{
    const cJSON *value = json_get(params, key);
    return value && !cJSON_IsNull(value);
}

const char *params_get_string(const cJSON *params, const char *key, struct error *err)
{
    const char *value = json_get_string(params, key);
    if (!value)
        fail_type(key, "a string", err);
    return value;
}

const cJSON *params_get_array(const cJSON *params, const char *key, struct error *err)
{
    const cJSON *value = json_get(params, key);
    if (cJSON_IsArray(value))
        return value;
    fail_type(key, "an array", err);
    return nullptr;
}

int params_read_string(const cJSON *params, const char *key, const char **value, struct error *err)
{
    return !has_value(params, key) || (*value = params_get_string(params, key, err)) ? 0 : -1;
}

int params_read_bool(const cJSON *params, const char *key, bool *value, struct error *err)
{
    if (!has_value(params, key))
        return 0;
    if (!cJSON_IsBool(json_get(params, key)))
        return fail_type(key, "true or false", err);
    *value = json_is_true(params, key);
    return 0;
}

int params_read_integer(const cJSON *params, const char *key, long *value, struct error *err)
{
    int64_t number;

    if (!has_value(params, key))
        return 0;
    if (!json_get_integer(json_get(params, key), &number) || number != (long)number)
        return fail_type(key, "an integer", err);
    *value = (long)number;
    return 0;
}

int params_read_size(const cJSON *params, const char *key, size_t *value, struct error *err)
{
    long number = (long)*value;
    if (params_read_integer(params, key, &number, err) < 0)
        return -1;
    *value = number;
    return number < 0 ? fail_type(key, "non-negative", err) : 0;
}

int params_read_lookup(const cJSON *params, struct workspace_lookup *lookup, struct error *err)
{
    lookup->primary = params_get_string(params, "primary", err);
    if (!lookup->primary)
        return -1;
    if (strlen(lookup->primary) >= PATH_MAX)
        return fail(err, MRW_E_UNSUPPORTED_PATH, "%.200s... is too long", lookup->primary);

    const cJSON *search = json_get(params, "search");
    if (search && !cJSON_IsArray(search))
        return fail_type("search", "an array", err);
    lookup->search = search ? search->child : nullptr;
    for (const cJSON *candidate = lookup->search; candidate; candidate = candidate->next)
        if (!path_is_normalized(cJSON_GetStringValue(candidate)))
            return fail_type("search", "an array of canonical paths", err);
    return 0;
}

int params_resolve_path(const struct config *config, const cJSON *params,
                        struct resolved_path *target, struct error *err)
{
    const char *root = nullptr, *path = nullptr;

    if (params_read_string(params, "root", &root, err) < 0 ||
        params_read_string(params, "path", &path, err) < 0)
        return -1;
    return route_resolve_within(config, root, path, target, err);
}
