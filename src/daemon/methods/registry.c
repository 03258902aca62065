/* Parses the parameters of each mutation and calls the functions of config/update.h on `draft`, a
 * copy of the config that is discarded if any step fails. */
#include "daemon/methods/registry.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/file.h"
#include "config/path_rules.h"
#include "config/record_lookup.h"
#include "config/update.h"
#include "daemon/methods/params.h"
#include "protocol/record_json.h"

constexpr int ID_DIGITS = 12;

/* Returns the result of an edit. Consumes `changed`, which is nullptr after a failed allocation. */
static cJSON *create_result(cJSON *changed, struct error *err)
{
    AUTO_JSON cJSON *result = cJSON_CreateObject();
    return json_put(result, "changed", changed) ? TAKE(result) : fail_memory_null(err);
}

static cJSON *encode_record(const struct config *config, mrw_kind kind, size_t index)
{
    return record_to_json(&config->lists[kind].items[index], nullptr);
}

static cJSON *create_root_result(const struct config *draft, size_t index, struct error *err)
{
    AUTO_JSON cJSON *changed = cJSON_CreateArray();
    bool ok = json_push(changed, encode_record(draft, MRW_KIND_ROOT, index));
    return create_result(ok ? TAKE(changed) : nullptr, err);
}

/* The length of the array `key` is limited, because each element may require disk access. */
static const cJSON *get_bounded_array(const cJSON *params, const char *key, struct error *err)
{
    const cJSON *array = params_get_array(params, key, err);
    if (cJSON_GetArraySize(array) <= 4 * RECORDS_MAX)
        return array;
    return fail_null(err, MRW_E_TOO_MANY_ROOTS, "a workspace has at most %d records of each kind",
                     RECORDS_MAX);
}

static int find_record_index(const struct config *config, mrw_kind kind, const cJSON *params,
                             const cJSON *reference, struct error *err)
{
    const char *cwd = nullptr;
    if (params_read_string(params, "cwd", &cwd, err) < 0)
        return -1;
    if (cwd && *cwd != '/')
        return fail(err, MRW_E_NOT_ABSOLUTE, "the cwd '%s' is not an absolute path", cwd);

    const char *text = cJSON_GetStringValue(reference);
    char position[32];
    if (cJSON_IsNumber(reference)) {
        snprintf(position, sizeof(position), "%.17g", reference->valuedouble);
        text = position;
    }
    if (!text)
        return fail(err, MRW_E_USAGE, "expected a string or a position that identifies the %s",
                    RECORD_KINDS[kind].noun);
    return config_find_record(config, kind, text, cwd, err);
}

static int find_root_index(const struct config *config, const cJSON *params, struct error *err)
{
    return find_record_index(config, MRW_KIND_ROOT, params, json_get(params, "root"), err);
}

/* Adds the record for `item`, which is an element of "roots" or "paths". Returns its index. */
static int add_record(struct config *draft, mrw_kind kind, const cJSON *params, const cJSON *item,
                      struct error *err)
{
    char id[ID_DIGITS + 1], added_at[32];
    struct record_options options = {.id = id, .added_at = added_at};
    const char *path = cJSON_GetStringValue(item), *access = nullptr, *expected = nullptr;

    if (RECORD_KINDS[kind].has_attributes &&
        (!(path = params_get_string(item, "path", err)) ||
         params_read_string(item, "alias", &options.alias, err) < 0 ||
         params_read_string(item, "recordedPath", &expected, err) < 0 ||
         params_read_string(item, "access", &access, err) < 0 ||
         (access && access_parse(access, &options.access, err) < 0)))
        return -1;
    if (!path)
        return fail(err, MRW_E_USAGE, "the parameter \"paths\" must be an array of strings");

    struct path_info path_info;
    if (params_read_bool(params, "acceptRedirect", &options.accept_redirect, err) < 0 ||
        path_info_read(path, &path_info, err) < 0)
        return -1;
    if (expected && strcmp(expected, path_info.canonical) != 0) {
        fail(err, MRW_E_REDIRECTED, "%s resolved to %s in the preview, but now resolves to %s",
             path, expected, path_info.canonical);
        return hint(err, "repeat the preview");
    }

    struct tm utc;
    if (generate_random_hex(id, sizeof(id)) < 0 || !gmtime_r(&(time_t){time(nullptr)}, &utc))
        return fail_errno(err, "cannot generate a record id");
    /* An id that has only digits would be parsed as a position. */
    id[0] = (char)('a' + id[0] % 6);
    strftime(added_at, sizeof(added_at), "%Y-%m-%dT%H:%M:%SZ", &utc);
    return config_add_record(draft, kind, &path_info, &options, err);
}

/* Adds or removes the records in the array parameter `key`. Every reference is resolved before any
 * record is removed, so that positions refer to the original list. */
static cJSON *edit_records(struct config *draft, mrw_kind kind, const cJSON *params,
                           const char *key, bool is_removal, struct error *err)
{
    AUTO_JSON cJSON *changed = cJSON_CreateArray();
    bool should_remove[RECORDS_MAX] = {};

    if (params_read_bool(params, "remove", &is_removal, err) < 0)
        return nullptr;
    const cJSON *items = get_bounded_array(params, key, err);
    if (!items || (!is_removal && config_check_primary_exists(draft, err) < 0))
        return nullptr;

    for (const cJSON *item = items->child; item; item = item->next) {
        int index = is_removal ? find_record_index(draft, kind, params, item, err)
                               : add_record(draft, kind, params, item, err);
        if (index < 0)
            return nullptr;
        if (!should_remove[index] && !json_push(changed, encode_record(draft, kind, index)))
            return fail_memory_null(err);
        should_remove[index] = is_removal;
    }
    for (size_t index = RECORDS_MAX; index-- > 0;)
        if (should_remove[index])
            config_remove_record(draft, kind, index);
    return create_result(TAKE(changed), err);
}

static cJSON *add_roots(struct config *draft, const cJSON *params, struct error *err)
{
    return edit_records(draft, MRW_KIND_ROOT, params, "roots", false, err);
}

static cJSON *remove_roots(struct config *draft, const cJSON *params, struct error *err)
{
    return edit_records(draft, MRW_KIND_ROOT, params, "roots", true, err);
}

static cJSON *edit_protected_paths(struct config *draft, const cJSON *params, struct error *err)
{
    return edit_records(draft, MRW_KIND_PROTECTED, params, "paths", false, err);
}

static cJSON *edit_allowances(struct config *draft, const cJSON *params, struct error *err)
{
    return edit_records(draft, MRW_KIND_ALLOWANCE, params, "paths", false, err);
}

static cJSON *set_alias(struct config *draft, const cJSON *params, struct error *err)
{
    const char *alias = nullptr;
    int index = find_root_index(draft, params, err);
    if (index < 0 || params_read_string(params, "alias", &alias, err) < 0 ||
        config_set_alias(draft, index, alias, err) < 0)
        return nullptr;
    return create_root_result(draft, index, err);
}

static cJSON *set_access(struct config *draft, const cJSON *params, struct error *err)
{
    const char *name = params_get_string(params, "access", err);
    mrw_access access;
    if (!name || access_parse(name, &access, err) < 0)
        return nullptr;

    int index = find_root_index(draft, params, err);
    if (index < 0 || config_set_access(draft, index, access, err) < 0)
        return nullptr;
    return create_root_result(draft, index, err);
}

static cJSON *move_root(struct config *draft, const cJSON *params, struct error *err)
{
    if (!cJSON_IsNumber(json_get(params, "position")))
        return fail_null(err, MRW_E_USAGE, "the parameter \"position\" must be an integer");

    long position = 0;
    int index = find_root_index(draft, params, err);
    if (index < 0 || params_read_integer(params, "position", &position, err) < 0 ||
        config_move_root(draft, index, position, err) < 0)
        return nullptr;
    return create_root_result(draft, position - 1, err);
}

static cJSON *edit_caps(struct config *draft, const cJSON *params, struct error *err)
{
    const cJSON *tools = get_bounded_array(params, "tools", err);
    bool is_removal = false;

    if (!tools || params_read_bool(params, "remove", &is_removal, err) < 0 ||
        (!is_removal && config_check_primary_exists(draft, err) < 0))
        return nullptr;
    for (const cJSON *tool = tools->child; tool; tool = tool->next) {
        if (!cJSON_IsString(tool))
            return fail_null(err, MRW_E_USAGE,
                             "the parameter \"tools\" must be an array of strings");
        /* Removal is case-insensitive, so only the first occurrence in `tools` is applied. */
        const cJSON *first = tools->child;
        while (strcasecmp(first->valuestring, tool->valuestring) != 0)
            first = first->next;
        if ((!is_removal || first == tool) &&
            config_set_cap(draft, tool->valuestring, !is_removal, err) < 0)
            return nullptr;
    }
    return create_result(cJSON_Duplicate(tools, true), err);
}

static cJSON *check_add(const struct config *config, const cJSON *params, struct error *err)
{
    AUTO_CONFIG struct config *draft = config_copy(config);
    return draft ? add_roots(draft, params, err) : fail_memory_null(err);
}

static cJSON *find_root(const struct config *config, const cJSON *params, struct error *err)
{
    int index = find_root_index(config, params, err);
    return index < 0 ? nullptr
                     : check_json_allocation(encode_record(config, MRW_KIND_ROOT, index), err);
}

static cJSON *list_record_states(const struct config *config, const cJSON *, struct error *err)
{
    AUTO_RECORD_STATES struct record_states states = {};
    if (config_read_states(config, &states, err) < 0)
        return nullptr;
    return check_json_allocation(listing_to_json(config, &states), err);
}

static cJSON *list_workspaces(const struct config *, const cJSON *, struct error *err)
{
    return store_list_workspaces(err);
}

static const char add_parameters[] =
    "roots roots.path roots.alias roots.access roots.recordedPath acceptRedirect cwd";

/* Each edit accepts "cwd", which the CLI sends with every change. */
const struct method registry_methods[] = {
    {"records", "search", .flags = METHOD_RECORDS},
    {"scope", "", .run = list_record_states},
    {"workspaces", "", METHOD_GLOBAL, .run = list_workspaces},
    {"add", add_parameters, .edit = add_roots},
    {"add.check", add_parameters, .run = check_add},
    {"find", "root cwd", .run = find_root},
    {"remove", "roots cwd", .edit = remove_roots},
    {"alias", "root alias cwd", .edit = set_alias},
    {"access", "root access cwd", .edit = set_access},
    {"move", "root position cwd", .edit = move_root},
    {"protect", "paths remove acceptRedirect cwd", .edit = edit_protected_paths},
    {"allow", "paths remove acceptRedirect cwd", .edit = edit_allowances},
    {"cap", "tools remove cwd", .edit = edit_caps},
    {},
};
