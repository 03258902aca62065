/* A Landlock ruleset restricts contents and names, and a supervisor restricts metadata. Without
 * mounts, files can be renamed between roots, but a deny inside an allow cannot be enforced. */
#include "sandbox/providers/landlock/landlock.h"

#include <stdio.h>

#include "sandbox/instance/join.h"
#include "sandbox/linux/capabilities.h"
#include "sandbox/linux/landlock_ruleset.h"
#include "sandbox/linux/seccomp.h"
#include "sandbox/process/spawn.h"
#include "sandbox/providers/native/native.h"
#include "sandbox/runner.h"
#include "sandbox/supervisor/nesting.h"
#include "sandbox/supervisor/supervisor.h"

/* The input of apply_sandbox(), computed in advance because that function must not allocate. */
struct landlock_setup {
    const struct sandbox_config *sandbox;
    char *const *envp;
    bool nested;                 /* an outer run supervises this process */
    struct string_buffer allows; /* if nested: the argument of nesting_register() */
    int control_fd;              /* otherwise: the supervisor's socket */
};

static void clear_setup(struct landlock_setup *setup)
{
    buffer_clear(&setup->allows);
    close_fd(&setup->control_fd);
}

static int require_landlock(struct error *err)
{
    if (landlock_get_abi() > 0)
        return 0;
    fail_unavailable(err, "Landlock is %s",
                     errno == EOPNOTSUPP ? "disabled in this kernel" : "unavailable");
    return hint(err,
                "Landlock requires Linux 5.13 or later, with landlock in the lsm= boot parameter");
}

/* The outer run then has the only seccomp listener, and a nested instance restricts metadata. */
static bool is_in_instance(void)
{
    return instance_get_nesting("") != NOT_IN_INSTANCE;
}

static unsigned get_supervision_flags(void)
{
    return FILTER_METADATA | (landlock_get_abi() < ABI_TRUNCATE ? FILTER_TRUNCATE : 0);
}

/* The supervisor must already be running, so that it is outside the Landlock domain. */
static int apply_sandbox(const void *context, struct error *err)
{
    const struct landlock_setup *setup = context;
    const struct grants *grants = setup->sandbox->grants;
    AUTO_CLOSE int ruleset = ruleset_create(grants, setup->envp, err);
    if (ruleset < 0)
        return -1;
    if (drop_privileges(err) < 0 || ruleset_enforce(ruleset, err) < 0)
        return -1;

    if (setup->nested) {
        if (nesting_register(&setup->allows, err) < 0)
            return -1;
        return install_seccomp_filter(FILTER_NESTED, setup->sandbox, err);
    }
    AUTO_CLOSE int listener = install_seccomp_filter(get_supervision_flags(), setup->sandbox, err);
    return listener < 0 ? -1 : supervisor_send_listener(setup->control_fd, listener, err);
}

static int probe_listener(const void *sandbox, struct error *err)
{
    if (drop_privileges(err) < 0)
        return -1;
    return install_seccomp_filter(get_supervision_flags(), sandbox, err) < 0 ? -1 : 0;
}

static int probe_landlock(const struct sandbox_config *sandbox, struct error *err)
{
    if (require_landlock(err) < 0)
        return -1;
    if (is_in_instance() || nesting_is_supervised())
        return 0;
    if (supervisor_get_ptrace_requirement(err) < 0)
        return -1;
    return run_in_child(probe_listener, sandbox, err);
}

static const char *get_rename_gap(void)
{
    static const char gap[] = "no file can be renamed into another directory (needs Landlock 2)";
    return landlock_get_abi() < ABI_REFER ? gap : nullptr;
}

static int check_support(const struct sandbox_config *sandbox, struct string_list *gaps,
                         struct error *err)
{
    const struct grant_list *denies = &sandbox->grants->denies;
    if (denies->count > 0) {
        fail_unavailable(err, "Landlock alone cannot keep %s read-only inside a writable directory",
                         denies->items[0].path);
        return hint(err, "use the native or the bwrap provider: see `mrw doctor`");
    }
    landlock_add_gaps(landlock_get_abi(), false, gaps);
    if (get_rename_gap())
        strlist_add(gaps, get_rename_gap());
    return 0;
}

/* Returns -1, or the supervisor's ptrace requirement, which is PTRACE_ANY_PROCESS if nested. */
static int prepare_setup(struct landlock_setup *setup, struct error *err)
{
    if (require_landlock(err) < 0)
        return -1;
    setup->nested = nesting_is_supervised();
    return setup->nested ? nesting_encode_allows(setup->sandbox->grants, &setup->allows, err)
                         : supervisor_get_ptrace_requirement(err);
}

static int confine_self(const struct sandbox_config *sandbox, struct error *err)
{
    if (is_in_instance())
        return provider_native.confine_self(sandbox, err);
    char *const *envp = sandbox->environment->items;
    CLEANUP(clear_setup) struct landlock_setup setup = {sandbox, envp, .control_fd = -1};
    int requirement = prepare_setup(&setup, err);
    if (requirement < 0)
        return -1;
    if (!setup.nested &&
        (setup.control_fd = supervisor_start(sandbox->grants->policy, requirement, err)) < 0)
        return PROVIDER_FATAL;
    return apply_sandbox(&setup, err) < 0 ? PROVIDER_FATAL : 0;
}

static pid_t spawn_child(const struct sandbox_config *sandbox, const struct child *child,
                         struct error *err)
{
    if (is_in_instance())
        return provider_native.spawn_child(sandbox, child, err);
    CLEANUP(clear_setup) struct landlock_setup setup = {sandbox, child->envp, .control_fd = -1};
    int requirement = prepare_setup(&setup, err);
    if (requirement < 0)
        return -1;
    if (requirement == PTRACE_ANCESTOR_ONLY)
        return PROVIDER_NEEDS_RUNNER;
    if (!setup.nested && (setup.control_fd = supervisor_connect_shared(sandbox, err)) < 0)
        return -1;
    return child_start(child, apply_sandbox, &setup, err);
}

static int build_argv(const struct sandbox_config *sandbox, struct string_list *argv,
                      struct error *err)
{
    return argv_add_run(provider_landlock.name, nullptr, sandbox, argv, err);
}

/* For PROVIDER_NEEDS_RUNNER. `mrw run` gets the host's environment, and reads the command's. */
static int build_launch(const struct sandbox_config *sandbox, struct string_list *argv,
                        struct fd_list *inherited, struct error *err)
{
    int fd = create_string_list_file(sandbox->environment, err);
    if (fd < 0)
        return -1;
    fd_list_add(inherited, fd);
    strlist_clear(sandbox->environment);
    strlist_add_all(sandbox->environment, environ);
    if (sandbox->environment->arena.failed || inherited->arena.failed)
        return fail_memory(err);

    char option[32];
    snprintf(option, sizeof option, "--environment-fd=%d", fd);
    return argv_add_run(provider_landlock.name, option, sandbox, argv, err);
}

const struct provider provider_landlock = {
    .name = "landlock",
    .denial_signatures = (const char *const[]){"permission denied", nullptr},
    .failure_signatures = run_failure_signatures,
    .failure_status = STATUS_SANDBOX_FAILED,
    .probe = probe_landlock,
    .check_support = check_support,
    .build_argv = build_argv,
    .get_rename_gap = get_rename_gap,
    .build_launch = build_launch,
    .confine_self = confine_self,
    .spawn_child = spawn_child,
};
