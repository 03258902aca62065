#include "lib/context.h"

#include <sys/param.h>

#include "base/path.h"
#include "context/browse/browse.h"
#include "context/browse/route.h"
#include "context/codec/context_json.h"
#include "context/instructions/instructions.h"
#include "context/topology/topology.h"
#include "context/workspace_file/import.h"
#include "context/workspace_file/workspace_file.h"
#include "lib/error.h"
#include "lib/registry.h"

#define DEFINE_RESULT_FREE(function, type) \
    void function(typeof(type) *result)    \
    {                                      \
        result_free(result);               \
    }

DEFINE_RESULT_FREE(mrw_delivery_free, mrw_delivery)
DEFINE_RESULT_FREE(mrw_owner_free, mrw_owner)
DEFINE_RESULT_FREE(mrw_directory_free, mrw_directory)
DEFINE_RESULT_FREE(mrw_content_free, mrw_content)
DEFINE_RESULT_FREE(mrw_import_free, mrw_import)

char *workspace_format_topology(mrw_workspace *workspace, const mrw_caller *caller,
                                struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};
    AUTO_GRANTS struct grants grants = {};

    if (workspace_get_policy(workspace, caller, &ref, err) < 0 ||
        topology_compute_grants(ref.policy, &grants, err) < 0)
        return nullptr;
    return topology_format(&grants, err);
}

char *mrw_topology(mrw_workspace *workspace, const mrw_caller *caller, mrw_error **error)
{
    RETURN_EXPORTED(workspace_format_topology(workspace, caller, &err));
}

static mrw_delivery *request_instructions(mrw_workspace *workspace,
                                          const mrw_instruction_options *options, struct error *err)
{
    AUTO_JSON cJSON *params = cJSON_CreateObject();
    bool ok = json_put_string(params, "ledger", options->ledger) &&
              json_put(params, "budget", cJSON_CreateNumber((double)options->budget)) &&
              json_put(params, "room", cJSON_CreateNumber(MIN(options->room, DELIVERY_SIZE_MAX))) &&
              json_put(params, "touched", cJSON_CreateArray());
    for (const char *const *path = options->touched; ok && path && *path; path++)
        ok = json_push(json_get(params, "touched"), json_encode_path(*path));

    AUTO_JSON cJSON *result =
        workspace_call(workspace, "instructions", ok ? TAKE(params) : nullptr, err);
    if (!result)
        return nullptr;
    const char *text = json_get_string(result, "text"), *ledger = json_get_string(result, "ledger");
    if (text && ledger)
        return delivery_new(text, ledger, json_is_true(result, "more"), err);
    return fail_null(err, MRW_E_DAEMON_UNAVAILABLE, "the daemon's response has no instructions");
}

/* Only the daemon links SHA-256, so it is called only if an instruction file has changed. */
mrw_delivery *workspace_get_instructions(mrw_workspace *workspace,
                                         const mrw_instruction_options *options, struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};
    mrw_delivery *delivery = nullptr;

    options = options ?: &(const mrw_instruction_options){};
    if (workspace_get_policy(workspace, nullptr, &ref, err) < 0)
        return nullptr;
    if (instructions_update(ref.config, options, nullptr, &delivery, err) == NEEDS_DIGEST)
        return request_instructions(workspace, options, err);
    return delivery;
}

mrw_delivery *mrw_instructions(mrw_workspace *workspace, const mrw_instruction_options *options,
                               mrw_error **error)
{
    RETURN_EXPORTED(workspace_get_instructions(workspace, options, &err));
}

mrw_owner *mrw_route(mrw_workspace *workspace, const char *path, mrw_error **error)
{
    RETURN_WITH_POLICY(nullptr, nullptr, route_get_owner(ref.config, path, &err));
}

/* `target` borrows from `ref`. */
static int resolve_browse_path(mrw_workspace *workspace, const char *root, const char *path,
                               struct policy_ref *ref, struct resolved_path *target,
                               struct error *err)
{
    if (workspace_get_policy(workspace, nullptr, ref, err) < 0)
        return -1;
    return route_resolve_within(ref->config, root, path, target, err);
}

/* Fails if `root` has been removed from the workspace since `ref` was acquired. */
static int check_not_revoked(mrw_workspace *workspace, const struct policy_ref *ref,
                             const char *root, struct error *err)
{
    AUTO_POLICY_REF struct policy_ref current = {};

    if (workspace_get_policy(workspace, nullptr, &current, err) < 0)
        return -1;
    return current.config == ref->config ? 0 : route_check_listed(current.config, root, err);
}

int workspace_stat(mrw_workspace *workspace, const char *root, const char *path,
                   mrw_file_status *status, char *canonical, struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};
    struct resolved_path target;
    mrw_file_status found;

    if (resolve_browse_path(workspace, root, path, &ref, &target, err) < 0 ||
        browse_stat(ref.config, &target, &found, err) < 0 ||
        check_not_revoked(workspace, &ref, target.root, err) < 0)
        return -1;
    *status = found;
    return canonical ? path_copy(canonical, target.path) : 0;
}

mrw_directory *workspace_list(mrw_workspace *workspace, const char *root, const char *path,
                              const char *cursor, size_t limit, struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};
    struct resolved_path target;

    if (resolve_browse_path(workspace, root, path, &ref, &target, err) < 0)
        return nullptr;
    AUTO_RESULT mrw_directory *directory = browse_list(ref.config, &target, cursor, limit, err);
    bool ok = directory && check_not_revoked(workspace, &ref, target.root, err) == 0;
    return ok ? TAKE(directory) : nullptr;
}

mrw_content *workspace_read(mrw_workspace *workspace, const char *root, const char *path,
                            const mrw_range *range, struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};
    struct resolved_path target;

    if (resolve_browse_path(workspace, root, path, &ref, &target, err) < 0)
        return nullptr;
    AUTO_RESULT mrw_content *content = browse_read(ref.config, &target, range, err);
    bool ok = content && check_not_revoked(workspace, &ref, target.root, err) == 0;
    return ok ? TAKE(content) : nullptr;
}

int mrw_browse_stat(mrw_workspace *workspace, const char *root, const char *path,
                    mrw_file_status *status, mrw_error **error)
{
    RETURN_EXPORTED(workspace_stat(workspace, root, path, status, nullptr, &err));
}

mrw_directory *mrw_browse_list(mrw_workspace *workspace, const char *root, const char *path,
                               const char *cursor, size_t limit, mrw_error **error)
{
    RETURN_EXPORTED(workspace_list(workspace, root, path, cursor, limit, &err));
}

mrw_content *mrw_browse_read(mrw_workspace *workspace, const char *root, const char *path,
                             const mrw_range *range, mrw_error **error)
{
    RETURN_EXPORTED(workspace_read(workspace, root, path, range, &err));
}

mrw_import *workspace_import_preview(mrw_workspace *workspace, const char *path, struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};
    AUTO_WORKSPACE_FILE struct workspace_file file = {};

    if (workspace_get_policy(workspace, nullptr, &ref, err) < 0 ||
        workspace_file_read(&file, path, ref.config->primary, err) < 0)
        return nullptr;
    return import_create_preview(ref.config, file.directory, file.format, file.entries, file.count,
                                 err);
}

/* The daemon verifies that each root still resolves to the directory in the preview. */
cJSON *build_import_params(const mrw_import *import)
{
    return params_put(cJSON_CreateObject(), "roots", import_additions_to_json(import));
}

static int workspace_import_commit(mrw_workspace *workspace, const mrw_import *import,
                                   struct error *err)
{
    if (import->additions == 0)
        return 0;
    AUTO_JSON cJSON *result = workspace_call(workspace, "add", build_import_params(import), err);
    return result ? 0 : -1;
}

mrw_import *mrw_import_preview(mrw_workspace *workspace, const char *file, mrw_error **error)
{
    RETURN_EXPORTED(workspace_import_preview(workspace, file, &err));
}

int mrw_import_commit(mrw_workspace *workspace, const mrw_import *import, mrw_error **error)
{
    RETURN_EXPORTED(workspace_import_commit(workspace, import, &err));
}

char *mrw_export(mrw_workspace *workspace, const char *file, mrw_error **error)
{
    AUTO_WORKSPACE_EXPORT struct workspace_export result = {};
    RETURN_WITH_POLICY(
        nullptr, nullptr,
        workspace_export_merge(&result, ref.config, file, &err) < 0 ? nullptr : TAKE(result.text));
}
