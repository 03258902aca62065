#include "cli/workspace_discovery.h"

#include <string.h>

#include "base/escape.h"
#include "base/os.h"
#include "base/path.h"
#include "base/string_list.h"
#include "base/utf8.h"
#include "cli/output.h"
#include "config/git.h"
#include "config/marker.h"
#include "config/path_info.h"

mrw_workspace *open_named_workspace(const char *primary, struct error *err)
{
    ENSURE_ERROR(err);
    char absolute[PATH_MAX];
    struct path_info info;

    if (path_expand_argument(absolute, primary) < 0)
        return fail_errno_null(err, "cannot resolve the workspace path '%s'", primary);
    if (path_info_read_directory(absolute, &info, err) == 0)
        return workspace_open(info.canonical, nullptr, nullptr, err);
    if (err->code != MRW_E_MISSING || path_resolve(info.canonical, absolute, true) < 0)
        return nullptr;

    AUTO_WORKSPACE mrw_workspace *workspace =
        workspace_open(info.canonical, nullptr, nullptr, nullptr);
    AUTO_POLICY_REF struct policy_ref ref = {};
    if (!workspace || workspace_get_policy(workspace, nullptr, &ref, nullptr) < 0)
        return nullptr;
    return config_is_empty(ref.config) ? nullptr : TAKE(workspace);
}

/* A confined command can delete a .git entry, which must not extend the search to an enclosing
 * directory. Replaces `*workspace` if one of `candidates` below its primary was a git top level. */
static int stop_at_former_top_level(mrw_workspace **workspace, char *const candidates[],
                                    struct error *err)
{
    const char *primary = mrw_workspace_primary(*workspace);
    AUTO_POLICY_REF struct policy_ref ref = {};

    for (char *const *path = candidates; path && *path && path_is_below(*path, primary); path++) {
        if (!ref.config &&
            workspace_get_policy(*workspace, &(mrw_caller){.tool = ""}, &ref, err) < 0)
            return -1;
        if (!marker_exists(&ref.config->user_dirs, *path, MARKER_GIT_TOP_LEVEL))
            continue;
        print_notice("%s no longer has a .git entry and remains the primary; to use %s: "
                     "mrw forget %s",
                     *path, primary, QUOTED(*path));
        mrw_workspace_close(*workspace);
        *workspace = workspace_open(*path, nullptr, nullptr, err);
        return *workspace ? 0 : -1;
    }
    return 0;
}

mrw_workspace *open_nearest_workspace(struct error *err)
{
    char cwd[PATH_MAX], resolved_home[PATH_MAX], top_level[PATH_MAX], ancestor[PATH_MAX];

    if (!getcwd(cwd, sizeof(cwd))) {
        fail_errno(err, "cannot get the current directory");
        return hint_null(err,
                         "change to an existing directory, or specify the primary with -w DIR");
    }
    if (normalize_path_case(cwd, err) < 0)
        return nullptr;
    if (git_is_top_level(cwd))
        return workspace_open(cwd, nullptr, nullptr, err);

    const char *home = path_get_home();
    path_copy(top_level, cwd);
    bool in_repository =
        git_find_top_level(top_level, home ? os_resolve_path(home, resolved_home) : nullptr);

    /* Only the daemon has the registered primaries, so one request sends it all candidates. */
    AUTO_STRING_LIST struct string_list candidates = {};
    path_copy(ancestor, cwd);
    do {
        if (utf8_is_valid(ancestor, strlen(ancestor)))
            strlist_add(&candidates, ancestor);
    } while (path_is_below(ancestor, top_level) && path_strip_name(ancestor));
    if (candidates.arena.failed)
        return fail_memory_null(err);

    AUTO_WORKSPACE mrw_workspace *workspace =
        workspace_open(in_repository ? top_level : cwd, candidates.items, nullptr, err);
    if (!workspace || stop_at_former_top_level(&workspace, candidates.items, err) < 0)
        return nullptr;
    return TAKE(workspace);
}
