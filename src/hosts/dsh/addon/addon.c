/* The Node-API module. It exports open(primary, executable), which returns a handle, and each
 * binding as NAME(handle, [arguments]), which returns JSON text or a promise of it. A failure is an
 * Error with mrw's `code` and `hint`. */
#define NAPI_VERSION 8
#include <node_api.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "bindings.h"

struct binding_task {
    const struct binding *binding;
    struct binding_call call;
    char *json;
    napi_ref handle; /* keeps the workspace open while the task runs on a worker thread */
    napi_deferred deferred;
    napi_async_work work;
};

static const napi_type_tag workspace_tag = {0x6d72772d64736801, 0x9c41e7b2d05a83f6};

/* Returns nullptr on failure, which makes the Node-API call that receives it fail too. */
static napi_value create_string(napi_env env, const char *string)
{
    napi_value value = nullptr;
    napi_create_string_utf8(env, string, NAPI_AUTO_LENGTH, &value);
    return value;
}

/* A null `error` means that an allocation failed. */
static napi_value create_error(napi_env env, const mrw_error *error)
{
    const char *code = mrw_code_name(error ? mrw_error_code(error) : MRW_E_NO_MEMORY);
    const char *message = error ? mrw_error_message(error) : "out of memory";
    const char *hint = error ? mrw_error_hint(error) : "";
    napi_value value = nullptr;
    napi_create_error(env, create_string(env, code), create_string(env, message), &value);
    napi_set_named_property(env, value, "hint", create_string(env, hint));
    return value;
}

/* Both throw functions return nullptr, the result of a callback with a pending exception. */
static void *throw_error(napi_env env, const mrw_error *error)
{
    napi_throw(env, create_error(env, error));
    return nullptr;
}

static void *throw_usage(napi_env env, const char *message)
{
    napi_throw_type_error(env, mrw_code_name(MRW_E_USAGE), message);
    return nullptr;
}

/* Throws and returns nullptr on failure. If `size` is null, rejects a string that contains NUL,
 * which would truncate a path. */
[[nodiscard]] static char *copy_string(napi_env env, napi_value value, size_t *size)
{
    size_t length;
    if (napi_get_value_string_utf8(env, value, nullptr, 0, &length) != napi_ok)
        return throw_usage(env, "invalid argument type: expected a string");
    AUTO_FREE char *copy = malloc(length + 1);
    if (!copy)
        return throw_error(env, nullptr);
    napi_get_value_string_utf8(env, value, copy, length + 1, size ?: &length);
    if (!size && strlen(copy) != length)
        return throw_usage(env, "an argument contains a NUL character");
    return TAKE(copy);
}

/* Throws and returns false if `value` is invalid for the signature character `type`. */
static bool parse_argument(napi_env env, char type, const char *value, mrw_caller *caller)
{
    static const char *const modes[] = {
        [MRW_MODE_WORKSPACE_WRITE] = "workspace-write",
        [MRW_MODE_READ_ONLY] = "read-only",
        [MRW_MODE_DANGER_FULL_ACCESS] = "danger-full-access",
    };
    const char *flag = type == 'c' ? "create-only" : type == 'r' ? "replace-all" : nullptr;
    char message[256];

    if (type == 't')
        caller->tool = value;
    if (type == 'm') {
        for (caller->mode = 0; caller->mode < COUNT_OF(modes); caller->mode++)
            if (strcmp(value, modes[caller->mode]) == 0)
                return true;
        snprintf(message, sizeof message, "unknown mode \"%.100s\": expected %s, %s or %s", value,
                 modes[0], modes[1], modes[2]);
    } else if (flag && strcmp(value, flag) != 0) {
        snprintf(message, sizeof message, "unknown flag \"%.100s\": expected %s or null", value,
                 flag);
    } else {
        return true;
    }
    return throw_usage(env, message);
}

/* Throws and returns false unless `array` matches `signature`. */
static bool copy_arguments(napi_env env, napi_value array, const char *signature,
                           struct binding_call *call)
{
    size_t fixed_count = strcspn(signature, "*");
    uint32_t count;
    if (napi_get_array_length(env, array, &count) != napi_ok || count < fixed_count ||
        (count > fixed_count && !signature[fixed_count]))
        return throw_usage(env, "invalid argument count for the addon function");
    call->arguments = calloc((size_t)count + 1, sizeof *call->arguments);
    if (!call->arguments)
        return throw_error(env, nullptr);
    call->argument_count = count;

    for (uint32_t i = 0; i < count; i++) {
        napi_value value = nullptr;
        napi_valuetype js_type;
        napi_get_element(env, array, i, &value);
        char type = i < fixed_count ? signature[i] : 's';
        if (strchr("?tcr", type) && napi_typeof(env, value, &js_type) == napi_ok &&
            js_type == napi_null)
            continue;
        call->arguments[i] = copy_string(env, value, type == 'd' ? &call->data_size : nullptr);
        if (!call->arguments[i] || !parse_argument(env, type, call->arguments[i], &call->caller))
            return false;
    }
    return true;
}

static void free_task(napi_env env, struct binding_task *task)
{
    for (size_t i = 0; i < task->call.argument_count; i++)
        free(task->call.arguments[i]);
    free(task->call.arguments);
    mrw_error_free(task->call.error);
    free(task->json);
    if (task->handle)
        napi_delete_reference(env, task->handle);
    if (task->work)
        napi_delete_async_work(env, task->work);
    free(task);
}

static void run_task(napi_env, void *data)
{
    struct binding_task *task = data;
    cJSON *result = task->binding->run(&task->call);
    task->json = result ? cJSON_PrintUnformatted(result) : nullptr;
    cJSON_Delete(result);
}

static void complete_task(napi_env env, napi_status, void *data)
{
    struct binding_task *task = data;
    if (task->json)
        napi_resolve_deferred(env, task->deferred, create_string(env, task->json));
    else
        napi_reject_deferred(env, task->deferred, create_error(env, task->call.error));
    free_task(env, task);
}

/* Returns a promise and transfers ownership of `task` to complete_task(), or returns nullptr. */
static napi_value queue_task(napi_env env, struct binding_task *task, napi_value handle)
{
    napi_value promise;
    if (napi_create_reference(env, handle, 1, &task->handle) != napi_ok ||
        napi_create_async_work(env, nullptr, create_string(env, "mrw"), run_task, complete_task,
                               task, &task->work) != napi_ok ||
        napi_create_promise(env, &task->deferred, &promise) != napi_ok ||
        napi_queue_async_work(env, task->work) != napi_ok)
        return throw_error(env, nullptr);
    return promise;
}

static napi_value call_binding(napi_env env, napi_callback_info info)
{
    napi_value argv[2];
    size_t argc = 2;
    void *binding, *workspace;
    bool tagged = false;
    if (napi_get_cb_info(env, info, &argc, argv, nullptr, &binding) != napi_ok ||
        napi_get_value_external(env, argv[0], &workspace) != napi_ok ||
        napi_check_object_type_tag(env, argv[0], &workspace_tag, &tagged) != napi_ok || !tagged)
        return throw_usage(env, "the first argument is not a workspace handle");
    if (argc > 2)
        return throw_usage(env, "too many arguments: expected a workspace handle and an array");

    struct binding_task *task = malloc(sizeof *task);
    if (!task)
        return throw_error(env, nullptr);
    *task = (struct binding_task){.binding = binding, .call.workspace = workspace};

    napi_value result = nullptr;
    if (copy_arguments(env, argv[1], task->binding->signature, &task->call)) {
        if (!task->binding->is_async) {
            run_task(env, task);
            result =
                task->json ? create_string(env, task->json) : throw_error(env, task->call.error);
        } else if ((result = queue_task(env, task, argv[0]))) {
            return result;
        }
    }
    free_task(env, task);
    return result;
}

static void close_workspace(napi_env, void *workspace, void *)
{
    mrw_workspace_close(workspace);
}

static napi_value open_workspace(napi_env env, napi_callback_info info)
{
    napi_value argv[2], handle;
    size_t argc = 2;
    if (napi_get_cb_info(env, info, &argc, argv, nullptr, nullptr) != napi_ok)
        return throw_error(env, nullptr);
    if (argc > 2)
        return throw_usage(env, "too many arguments: expected primary and executable");
    AUTO_FREE char *primary = copy_string(env, argv[0], nullptr);
    AUTO_FREE char *executable = primary ? copy_string(env, argv[1], nullptr) : nullptr;
    if (!executable)
        return nullptr;

    mrw_error *error = nullptr;
    mrw_workspace *workspace =
        mrw_workspace_open(primary, &(mrw_options){.executable = executable}, &error);
    if (!workspace ||
        napi_create_external(env, workspace, close_workspace, nullptr, &handle) != napi_ok) {
        throw_error(env, error);
        mrw_error_free(error);
        mrw_workspace_close(workspace);
        return nullptr;
    }
    napi_type_tag_object(env, handle, &workspace_tag);
    return handle;
}

static bool export_function(napi_env env, napi_value exports, const char *name,
                            napi_callback callback, const void *data)
{
    napi_property_descriptor property = {
        .utf8name = name, .method = callback, .attributes = napi_enumerable, .data = (void *)data};
    return napi_define_properties(env, exports, 1, &property) == napi_ok;
}

NAPI_MODULE_INIT()
{
    bool exported = export_function(env, exports, "open", open_workspace, nullptr);
    for (const struct binding *binding = bindings; exported && binding->name; binding++)
        exported = export_function(env, exports, binding->name, call_binding, binding);
    return exported ? exports : throw_error(env, nullptr);
}
