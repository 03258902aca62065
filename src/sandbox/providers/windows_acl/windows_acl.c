/* The windows-acl provider: grants as a command line for mrw-acl-run.exe (src/windows_runner). */
#include "sandbox/providers/windows_acl/windows_acl.h"

#include "base/escape.h"
#include "base/os.h"
#include "base/path.h"
#include "sandbox/runner.h"

constexpr int ROOTS_MAX = 256; /* the runner's limit */

/* The runner replaces these with a private temp directory for each run. */
static bool is_temp_grant(const struct grant *allow)
{
    return allow->kind == RULE_WORKSPACE_TEMP || allow->kind == RULE_SHARED_TEMP;
}

/* The runner rejects a root that is inside another root. */
static bool needs_root_option(const struct grant_list *allows, size_t index)
{
    const struct grant *allow = &allows->items[index];
    if (allow->kind == RULE_PRIMARY || is_temp_grant(allow))
        return false;
    for (const struct grant *outer = allows->items; allow->nested && outer < allow; outer++)
        if (!is_temp_grant(outer) && path_is_within(allow->path, outer->path))
            return false;
    return true;
}

void windows_acl_add_roots(const struct grants *grants, struct string_list *argv)
{
    for (size_t i = 0; i < grants->allows.count; i++)
        if (needs_root_option(&grants->allows, i))
            STRLIST_ADD(argv, "--root", grants->allows.items[i].path);
}

int windows_acl_add_runner(const struct sandbox_config *sandbox, struct string_list *argv,
                           struct error *err)
{
    if (!sandbox->executable) {
        fail_unavailable(err, "cannot locate mrw-acl-run.exe: the mrw executable was not found");
        return hint(err, "install mrw, or set its path in mrw_options");
    }
    char runner[PATH_MAX];
    if (path_copy(runner, sandbox->executable) < 0 || !path_strip_name(runner) ||
        path_join(runner, runner, "mrw-acl-run.exe") < 0)
        return fail_errno(err, "cannot derive the runner's path from %s", sandbox->executable);
    strlist_add(argv, runner);
    return runner_check(sandbox->grants, runner, err);
}

static int probe_windows_acl(const struct sandbox_config *, struct error *err)
{
    return fail_wrong_platform(err, "windows-acl requires Windows");
}

int windows_acl_check_grants(const struct grants *grants, struct error *err)
{
    size_t root_count = 0;
    for (size_t i = 0; i < grants->allows.count; i++)
        root_count += needs_root_option(&grants->allows, i);

    if (grants->policy->mode == MRW_MODE_DANGER_FULL_ACCESS) {
        fail_unavailable(err, "windows-acl cannot grant a volume root");
        return hint(err, "use --mode workspace-write");
    }
    if (grants->denies.count > 0) {
        fail_unavailable(err, "windows-acl cannot keep %s read-only inside a writable directory",
                         grants->denies.items[0].path);
        return hint(err, "move the read-only path out of the writable one, or remove its record; "
                         "see `mrw list`");
    }
    if (grants->policy->mode == MRW_MODE_READ_ONLY && root_count > 0) {
        fail_unavailable(err, "windows-acl cannot grant %s in read-only mode",
                         grants->allows.items[0].path);
        return hint(err, "make the root inherit the mode: mrw access %s inherit",
                    QUOTED(grants->allows.items[0].path));
    }
    if (root_count > ROOTS_MAX) {
        fail_unavailable(err, "windows-acl supports %d directories, and this policy allows %zu",
                         ROOTS_MAX, root_count);
        return hint(err, "remove some roots or allowances");
    }
    return 0;
}

void windows_acl_add_gaps(const struct sandbox_config *, struct string_list *gaps)
{
    strlist_add(gaps, "a file outside the roots can be deleted, or moved into one, if the user has "
                      "full control of its directory");
    STRLIST_ADD(gaps, "files that Everyone or the logon session may write stay writable",
                "a volume without ACLs stays writable",
                "a file that has, or had, a name in a root is writable by all its names",
                "the command can send messages to other programs' windows");
}

static int check_support(const struct sandbox_config *sandbox, struct string_list *gaps,
                         struct error *err)
{
    if (sandbox->flags & MRW_NO_NETWORK) {
        fail_unavailable(err, "windows-acl cannot disable network access");
        return hint(err, "omit --no-network");
    }
    if (windows_acl_check_grants(sandbox->grants, err) < 0)
        return -1;
    windows_acl_add_gaps(sandbox, gaps);
    return 0;
}

static int build_argv(const struct sandbox_config *sandbox, struct string_list *argv,
                      struct error *err)
{
    const struct policy *policy = sandbox->grants->policy;
    const char *temp = policy->config->user_dirs.cache_dir ?: os_get_shared_temp_directories()[0];
    if (windows_acl_add_runner(sandbox, argv, err) < 0)
        return -1;
    STRLIST_ADD(argv, "--workspace", policy->config->primary, "--temp", temp, "--mode",
                mode_get_name(policy->mode));
    windows_acl_add_roots(sandbox->grants, argv);
    strlist_add(argv, "--");
    return argv->arena.failed ? fail_memory(err) : 0;
}

const struct provider provider_windows_acl = {
    .name = "windows-acl",
    .denial_signatures = (const char *const[]){"access is denied", "access to the path",
                                               "permission denied", nullptr},
    .failure_signatures = (const char *const[]){"windows-acl-run: ", nullptr},
    .failure_status = 127,
    .probe = probe_windows_acl,
    .check_support = check_support,
    .build_argv = build_argv,
};
