/* Implements include/mrw/fence.h. Each function uses the policy that is current at the call. */
#include "fence/fence.h"
#include "base/os.h"
#include "fence/access_check.h"
#include "fence/edit.h"
#include "fence/write.h"
#include "lib/error.h"
#include "lib/workspace.h"

/* The body of a fenced operation. `call` may use `ref` and `err`. */
#define RETURN_FENCED(call) RETURN_WITH_POLICY(caller, -1, call)

/* Like RETURN_FENCED(), but also rejects unknown `flags`. */
#define RETURN_FENCED_WITH_FLAGS(flags, known_flags, call) \
    RETURN_FENCED(check_flags(__func__, flags, known_flags, &err) < 0 ? -1 : (call))

/* A host may share one mrw_write_options between operations, so each accepts all of these. */
constexpr unsigned FENCE_FLAGS = MRW_PARENTS | MRW_CREATE_ONLY | MRW_REPLACE_ALL;

int mrw_check(mrw_workspace *workspace, const mrw_caller *caller, const char *path,
              mrw_error **error)
{
    RETURN_FENCED(fence_check(ref.policy, path, nullptr, error ? &err : nullptr));
}

int mrw_open(mrw_workspace *workspace, const mrw_caller *caller, const char *path, int flags,
             mode_t mode, mrw_error **error)
{
    RETURN_FENCED_WITH_FLAGS(flags, OS_OPEN_KNOWN_FLAGS,
                             fence_open(ref.policy, path, flags, mode, &err));
}

int mrw_stat_version(mrw_workspace *workspace, const char *path, mrw_file_version *version,
                     mrw_error **error)
{
    RETURN_EXPORTED(fence_stat_version(mrw_workspace_primary(workspace), path, version, &err));
}

int mrw_write_with_result(mrw_workspace *workspace, const mrw_caller *caller, const char *path,
                          const void *data, size_t size, const mrw_write_options *options,
                          mrw_write_result *result, mrw_error **error)
{
    if (result)
        *result = (mrw_write_result){};
    struct write_source source = {data, size, -1};
    RETURN_FENCED_WITH_FLAGS(options ? options->flags : 0, FENCE_FLAGS,
                             fence_write(ref.policy, path, &source, options, result, &err));
}

int mrw_write(mrw_workspace *workspace, const mrw_caller *caller, const char *path,
              const void *data, size_t size, const mrw_write_options *options, mrw_error **error)
{
    return mrw_write_with_result(workspace, caller, path, data, size, options, nullptr, error);
}

int mrw_edit_with_result(mrw_workspace *workspace, const mrw_caller *caller, const char *path,
                         const char *old_text, const char *new_text,
                         const mrw_write_options *options, mrw_write_result *result,
                         mrw_error **error)
{
    if (result)
        *result = (mrw_write_result){};
    RETURN_FENCED_WITH_FLAGS(
        options ? options->flags : 0, FENCE_FLAGS,
        fence_edit(ref.policy, path, old_text, new_text, options, result, &err));
}

int mrw_edit(mrw_workspace *workspace, const mrw_caller *caller, const char *path,
             const char *old_text, const char *new_text, const mrw_write_options *options,
             mrw_error **error)
{
    return mrw_edit_with_result(workspace, caller, path, old_text, new_text, options, nullptr,
                                error);
}

int mrw_mkdir(mrw_workspace *workspace, const mrw_caller *caller, const char *path, mode_t mode,
              unsigned flags, mrw_error **error)
{
    RETURN_FENCED_WITH_FLAGS(flags, FENCE_FLAGS, fence_mkdir(ref.policy, path, mode, flags, &err));
}

int mrw_rename(mrw_workspace *workspace, const mrw_caller *caller, const char *from, const char *to,
               mrw_error **error)
{
    RETURN_FENCED(fence_rename(ref.policy, from, to, &err));
}

int mrw_link(mrw_workspace *workspace, const mrw_caller *caller, const char *from, const char *to,
             mrw_error **error)
{
    RETURN_FENCED(fence_link(ref.policy, from, to, &err));
}

int mrw_symlink(mrw_workspace *workspace, const mrw_caller *caller, const char *target,
                const char *path, mrw_error **error)
{
    RETURN_FENCED(fence_symlink(ref.policy, target, path, &err));
}

int mrw_unlink(mrw_workspace *workspace, const mrw_caller *caller, const char *path,
               mrw_error **error)
{
    RETURN_FENCED(fence_unlink(ref.policy, path, &err));
}

int mrw_remove_tree(mrw_workspace *workspace, const mrw_caller *caller, const char *path,
                    mrw_error **error)
{
    RETURN_FENCED(fence_remove_tree(ref.policy, path, &err));
}

int mrw_chmod(mrw_workspace *workspace, const mrw_caller *caller, const char *path, mode_t mode,
              mrw_error **error)
{
    RETURN_FENCED(fence_chmod(ref.policy, path, mode, &err));
}

int mrw_touch(mrw_workspace *workspace, const mrw_caller *caller, const char *path,
              mrw_error **error)
{
    RETURN_FENCED(fence_touch(ref.policy, path, &err));
}
