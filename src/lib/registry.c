/* Implements the public mutations. Each is one request to the daemon. */
#include "lib/registry.h"

#include <string.h>

#include "lib/error.h"
#include "lib/workspace.h"

cJSON *params_put(cJSON *params, const char *key, cJSON *value)
{
    if (json_put(params, key, value))
        return params;
    cJSON_Delete(params);
    return nullptr;
}

cJSON *json_create_text(const char *string)
{
    return string ? cJSON_CreateString(string) : cJSON_CreateNull();
}

cJSON *build_list_params(const char *key, char *const strings[])
{
    return params_put(cJSON_CreateObject(), key, json_create_string_array(strings));
}

cJSON *build_toggle_params(const char *key, char *const strings[], bool on)
{
    return params_put(build_list_params(key, strings), "remove", cJSON_CreateBool(!on));
}

cJSON *build_root_params(const char *root, const char *key, cJSON *value)
{
    return params_put(params_put(cJSON_CreateObject(), "root", json_create_text(root)), key, value);
}

cJSON *build_add_params(char *const paths[], const char *alias, const char *access)
{
    AUTO_JSON cJSON *roots = cJSON_CreateArray();

    for (; *paths; paths++) {
        cJSON *root = params_put(cJSON_CreateObject(), "path", json_create_text(*paths));
        if (alias)
            root = params_put(root, "alias", json_create_text(alias));
        if (access)
            root = params_put(root, "access", json_create_text(access));
        if (!json_push(roots, root))
            return nullptr;
    }
    return params_put(cJSON_CreateObject(), "roots", TAKE(roots));
}

static int send_mutation(mrw_workspace *workspace, const char *method, cJSON *params,
                         mrw_error **error)
{
    struct error err;

    AUTO_JSON cJSON *result = workspace_call(workspace, method, params, &err);
    return export_result(result ? 0 : -1, &err, error);
}

/* NULL becomes "", which the daemon rejects with a specific error. */
#define LIST_OF(string) ((char *[]){(char *)((string) ?: ""), nullptr})

int mrw_add(mrw_workspace *workspace, const char *path, const char *alias, mrw_access access,
            unsigned flags, mrw_error **error)
{
    struct error err;

    if (check_flags(__func__, flags, MRW_ACCEPT_REDIRECT, &err) < 0)
        return export_result(-1, &err, error);
    cJSON *params = build_add_params(LIST_OF(path), alias, access_get_name(access));
    params = params_put(params, "acceptRedirect", cJSON_CreateBool(flags & MRW_ACCEPT_REDIRECT));
    return send_mutation(workspace, "add", params, error);
}

int mrw_remove(mrw_workspace *workspace, const char *root, mrw_error **error)
{
    return send_mutation(workspace, "remove", build_list_params("roots", LIST_OF(root)), error);
}

int mrw_set_alias(mrw_workspace *workspace, const char *root, const char *alias, mrw_error **error)
{
    return send_mutation(workspace, "alias",
                         build_root_params(root, "alias", json_create_text(alias)), error);
}

int mrw_set_access(mrw_workspace *workspace, const char *root, mrw_access access, mrw_error **error)
{
    return send_mutation(
        workspace, "access",
        build_root_params(root, "access", json_create_text(access_get_name(access))), error);
}

int mrw_move(mrw_workspace *workspace, const char *root, size_t position, mrw_error **error)
{
    return send_mutation(workspace, "move",
                         build_root_params(root, "position", cJSON_CreateNumber((double)position)),
                         error);
}

int mrw_protect(mrw_workspace *workspace, const char *path, bool on, mrw_error **error)
{
    return send_mutation(workspace, "protect", build_toggle_params("paths", LIST_OF(path), on),
                         error);
}

int mrw_allow(mrw_workspace *workspace, const char *path, bool on, mrw_error **error)
{
    return send_mutation(workspace, "allow", build_toggle_params("paths", LIST_OF(path), on),
                         error);
}

int mrw_cap(mrw_workspace *workspace, const char *tool, bool on, mrw_error **error)
{
    return send_mutation(workspace, "cap", build_toggle_params("tools", LIST_OF(tool), on), error);
}

static char *send_json_request(mrw_workspace *workspace, const char *method, const char *text,
                               struct error *err)
{
    AUTO_JSON cJSON *params = json_parse(text, strlen(text), MRW_E_USAGE, err);
    if (!params)
        return nullptr;
    if (!method || !cJSON_IsObject(params))
        return fail_null(err, MRW_E_USAGE,
                         "expected a method name and a JSON object of parameters");
    AUTO_JSON cJSON *result = workspace_call(workspace, method, TAKE(params), err);
    if (!result)
        return nullptr;
    struct string_buffer response = {};
    buffer_append_json(&response, result);
    return buffer_detach(&response) ?: fail_memory_null(err);
}

char *mrw_request(mrw_workspace *workspace, const char *method, const char *params,
                  mrw_error **error)
{
    RETURN_EXPORTED(send_json_request(workspace, method, params ?: "{}", &err));
}
