/* Locates the runner of a provider: see runner.h. */
#include "sandbox/runner.h"

#include "base/path.h"
#include "policy/exposure.h"

static const char *const SYSTEM_DIRECTORIES[] = {"/usr/bin", "/bin", "/usr/local/bin",
                                                 "/run/current-system/sw/bin"};

int runner_check(const struct grants *grants, const char *path, struct error *err)
{
    /* With full access every path is writable, including mrw itself. */
    if (grants->policy->mode == MRW_MODE_DANGER_FULL_ACCESS ||
        !sandbox_can_modify(grants->policy, path))
        return 0;
    fail_unavailable(err, "a confined command could replace the runner %s", path);
    return hint(err,
                "remove the root or allowance that contains the runner, or use another provider");
}

int runner_find(const struct grants *grants, const char *name, char out[PATH_MAX],
                struct error *err)
{
    int result = 0;
    for (size_t i = 0; i < COUNT_OF(SYSTEM_DIRECTORIES); i++) {
        char candidate[PATH_MAX];
        path_join(candidate, SYSTEM_DIRECTORIES[i], name);
        if (access(candidate, X_OK) < 0)
            continue;
        if (path_resolve(out, candidate, true) < 0)
            return fail_errno(err, "cannot resolve %s", candidate);
        if (runner_check(grants, candidate, err) == 0)
            return 0;
        result = -1;
    }
    path_join(out, SYSTEM_DIRECTORIES[0], name);
    return result;
}

const char *const run_failure_signatures[] = {"mrw: ", nullptr};

int argv_add_mrw(const char *command, const struct sandbox_config *sandbox,
                 struct string_list *argv, struct error *err)
{
    if (!sandbox->executable) {
        fail_unavailable(err, "the mrw executable was not found");
        return hint(err, "install mrw, or set its path in mrw_options");
    }
    STRLIST_ADD(argv, sandbox->executable, command);
    return 0;
}

int argv_add_mrw_with_caller(const char *command, const struct sandbox_config *sandbox,
                             struct string_list *argv, struct error *err)
{
    const struct policy *policy = sandbox->grants->policy;
    if (argv_add_mrw(command, sandbox, argv, err) < 0)
        return -1;
    STRLIST_ADD(argv, "--mode", mode_get_name(policy->mode));
    if (!policy->tool)
        strlist_add(argv, "--any-tool");
    else if (*policy->tool)
        strlist_printf(argv, "--tool=%s", policy->tool);
    return argv->arena.failed ? fail_memory(err) : 0;
}

int argv_add_run(const char *provider, const char *extra_option,
                 const struct sandbox_config *sandbox, struct string_list *argv, struct error *err)
{
    const struct config *config = sandbox->grants->policy->config;
    if (argv_add_mrw_with_caller("run", sandbox, argv, err) < 0)
        return -1;
    STRLIST_ADD(argv, "--workspace", config->primary, "--state-dir", config->user_dirs.state_dir,
                "--provider", provider);
    if (sandbox->flags & MRW_NO_NETWORK)
        strlist_add(argv, "--no-network");
    if (sandbox->flags & MRW_REQUIRE_FULL)
        strlist_add(argv, "--require-full");
    STRLIST_ADD(argv, extra_option); /* adds nothing for nullptr */
    strlist_add(argv, "--");
    return argv->arena.failed ? fail_memory(err) : 0;
}
