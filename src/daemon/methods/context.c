/* A confined command may call any of these methods, so none of them writes a file. */
#include "daemon/methods/context.h"

#include <string.h>

#include "base/owned_result.h"
#include "base/string_list.h"
#include "base/utf8.h"
#include "context/browse/browse.h"
#include "context/codec/context_json.h"
#include "context/instructions/instructions.h"
#include "context/topology/topology.h"
#include "context/workspace_file/import.h"
#include "context/workspace_file/workspace_file.h"
#include "daemon/methods/params.h"
#include "daemon/sha256.h"

static cJSON *get_topology(const struct config *config, const cJSON *params, struct error *err)
{
    mrw_caller caller = {};
    const char *mode = nullptr;

    if (params_read_string(params, "tool", &caller.tool, err) < 0 ||
        params_read_string(params, "mode", &mode, err) < 0 ||
        (mode && mode_parse(mode, &caller.mode, err) < 0))
        return nullptr;
    AUTO_POLICY struct policy *policy = policy_new(config, &caller, err);
    AUTO_GRANTS struct grants grants = {};
    if (!policy || topology_compute_grants(policy, &grants, err) < 0)
        return nullptr;
    AUTO_FREE char *text = topology_format(&grants, err);
    return text ? check_json_allocation(topology_to_json(text, &grants), err) : nullptr;
}

static int read_touched_paths(const cJSON *params, struct string_list *touched, struct error *err)
{
    const cJSON *list = json_get(params, "touched");
    bool valid = !list || cJSON_IsNull(list) || cJSON_IsArray(list);

    for (const cJSON *item = list ? list->child : nullptr; valid && item; item = item->next) {
        const char *path = json_decode_path(item, &touched->arena);
        if ((valid = path != nullptr))
            strlist_add(touched, path);
    }
    if (touched->arena.failed)
        return fail_memory(err);
    return valid ? 0 : fail(err, MRW_E_USAGE, "\"touched\" must be an array of paths");
}

static cJSON *get_instructions(const struct config *config, const cJSON *params, struct error *err)
{
    AUTO_STRING_LIST struct string_list touched = {};
    AUTO_RESULT mrw_delivery *delivery = nullptr;
    mrw_instruction_options options = {};

    if (params_read_string(params, "ledger", &options.ledger, err) < 0 ||
        params_read_size(params, "budget", &options.budget, err) < 0 ||
        params_read_size(params, "room", &options.room, err) < 0 ||
        read_touched_paths(params, &touched, err) < 0)
        return nullptr;
    options.touched = (const char *const *)touched.items;
    if (instructions_update(config, &options, sha256_hex, &delivery, err) < 0)
        return nullptr;
    return check_json_allocation(delivery_to_json(delivery), err);
}

static cJSON *get_path_owner(const struct config *config, const cJSON *params, struct error *err)
{
    const char *path = params_get_string(params, "path", err);
    AUTO_RESULT mrw_owner *owner = path ? route_get_owner(config, path, err) : nullptr;
    return owner ? check_json_allocation(owner_to_json(owner), err) : nullptr;
}

static cJSON *stat_file(const struct config *config, const cJSON *params, struct error *err)
{
    struct resolved_path target;
    mrw_file_status status;

    if (params_resolve_path(config, params, &target, err) < 0 ||
        browse_stat(config, &target, &status, err) < 0)
        return nullptr;
    return check_json_allocation(file_status_to_json(target.path, &status), err);
}

static cJSON *list_directory(const struct config *config, const cJSON *params, struct error *err)
{
    struct resolved_path target;
    const char *cursor = nullptr;
    size_t limit = 0;

    if (params_read_string(params, "cursor", &cursor, err) < 0 ||
        params_read_size(params, "limit", &limit, err) < 0 ||
        params_resolve_path(config, params, &target, err) < 0)
        return nullptr;
    AUTO_RESULT mrw_directory *directory = browse_list(config, &target, cursor, limit, err);
    return directory ? check_json_allocation(directory_to_json(directory), err) : nullptr;
}

static cJSON *read_file(const struct config *config, const cJSON *params, struct error *err)
{
    struct resolved_path target;
    size_t offset = 0, length = READ_LENGTH_MAX;

    if (params_read_size(params, "offset", &offset, err) < 0 ||
        params_read_size(params, "length", &length, err) < 0 ||
        params_resolve_path(config, params, &target, err) < 0)
        return nullptr;
    bool has_range =
        cJSON_IsNumber(json_get(params, "offset")) || cJSON_IsNumber(json_get(params, "length"));
    AUTO_RESULT mrw_content *content =
        browse_read(config, &target, has_range ? &(mrw_range){offset, length} : nullptr, err);
    return content ? check_json_allocation(content_to_json(content), err) : nullptr;
}

static cJSON *preview_import(const struct config *config, const cJSON *params, struct error *err)
{
    AUTO_WORKSPACE_FILE struct workspace_file file = {};
    const char *path = params_get_string(params, "file", err);

    if (!path || workspace_file_read(&file, path, config->primary, err) < 0)
        return nullptr;
    AUTO_RESULT mrw_import *import =
        import_create_preview(config, file.directory, file.format, file.entries, file.count, err);
    return import ? check_json_allocation(import_to_json(import), err) : nullptr;
}

static cJSON *export_workspace(const struct config *config, const cJSON *params, struct error *err)
{
    const char *path = params_get_string(params, "file", err);
    AUTO_WORKSPACE_EXPORT struct workspace_export result = {};

    if (!path || workspace_export_merge(&result, config, path, err) < 0)
        return nullptr;
    if (!utf8_is_valid(result.text, strlen(result.text)))
        return fail_null(err, MRW_E_NOT_TEXT, "%s is not UTF-8, so it cannot be sent as JSON",
                         path);
    AUTO_JSON cJSON *json = export_to_json(&result);
    return check_json_allocation(json_put_string(json, "text", result.text) ? TAKE(json) : nullptr,
                                 err);
}

const struct method context_methods[] = {
    {"context", "mode tool", METHOD_REVOCABLE, .run = get_topology},
    {"instructions", "ledger touched budget room", METHOD_REVOCABLE, .run = get_instructions},
    {"route", "path", METHOD_REVOCABLE, .run = get_path_owner},
    {"files.stat", "root path", METHOD_REVOCABLE, .run = stat_file},
    {"files.list", "root path cursor limit", METHOD_REVOCABLE, .run = list_directory},
    {"files.read", "root path offset length", METHOD_REVOCABLE, .run = read_file},
    {"import.preview", "file", .run = preview_import},
    {"export", "file", .run = export_workspace},
    {},
};
