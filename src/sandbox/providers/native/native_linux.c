/* The process that then executes the command joins an instance, and restricts itself. The
 * instance's mounts decide which directories are writable, and follow the policy. Landlock, which
 * cannot be widened, restricts what mounts do not: devices, sockets, inherited descriptors and
 * other processes. */
#include "sandbox/providers/native/native.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/statfs.h>

#include "base/os.h"
#include "sandbox/frozen_directories.h"
#include "sandbox/instance/join.h"
#include "sandbox/instance/spec.h"
#include "sandbox/linux/capabilities.h"
#include "sandbox/linux/landlock_ruleset.h"
#include "sandbox/linux/namespaces.h"
#include "sandbox/linux/seccomp.h"
#include "sandbox/mount_check.h"
#include "sandbox/process/spawn.h"
#include "sandbox/providers/native/reopen_fds.h"
#include "sandbox/runner.h"

/* The input of apply_sandbox(), computed in advance because that function must not allocate. */
struct native_setup {
    const struct sandbox_config *sandbox;
    char *const *envp;
    bool only_stdio; /* the command inherits no other descriptor */
    struct join_request request;
};

static void clear_setup(struct native_setup *setup)
{
    buffer_clear(&setup->request.spec);
}

/* ABI 1 would deny every cross-directory rename. */
static bool has_landlock(void)
{
    return landlock_get_abi() >= ABI_REFER;
}

bool native_intercepts_renames(void)
{
    return has_landlock() && strcmp(getenv("MRW_INTERCEPT") ?: "", "off") != 0;
}

static int require_device_protection(struct error *err)
{
    if (has_landlock() || geteuid() != 0)
        return 0;
    fail_unavailable(err, "without Landlock %d, root could write to disk devices", ABI_REFER);
    return hint(err, "run as an ordinary user, or install bubblewrap");
}

static int prepare_setup(struct native_setup *setup, struct error *err)
{
    const struct sandbox_config *sandbox = setup->sandbox;
    struct join_request *request = &setup->request;
    request->state_dir = sandbox->grants->policy->config->user_dirs.state_dir;
    request->executable = sandbox->executable ?: "/proc/self/exe";
    request->grants_hash = grants_compute_hash(sandbox->grants);
    request->nesting = instance_get_nesting(request->state_dir);
    if (require_device_protection(err) < 0)
        return -1;
    return spec_encode(sandbox, request->nesting, &request->spec, err);
}

/* Leaves `*listener` at -1 if no call is intercepted. A process has at most one listener, which may
 * belong to an outer run or to another sandbox. */
static int install_filter(const struct native_setup *setup, int *listener, struct error *err)
{
    ENSURE_ERROR(err);
    /* Only Landlock keeps a command from tracing the supervisor of a nested instance. */
    if (!has_landlock())
        return install_seccomp_filter(0, setup->sandbox, err);
    if (native_intercepts_renames()) {
        *listener = install_seccomp_filter(FILTER_INSTANCE | FILTER_RENAME, setup->sandbox, err);
        if (*listener >= 0 || err->sys != EBUSY)
            return *listener < 0 ? -1 : 0;
    }
    return install_seccomp_filter(FILTER_INSTANCE, setup->sandbox, err);
}

/* Whether ruleset_create_for_instance() allows reopening the writable stream `fd`. */
static bool is_stream_covered(const struct grants *grants, int fd)
{
    struct stat stream, device;
    struct statfs file_system;
    char path[PATH_MAX];
    if (fstat(fd, &stream) < 0 || S_ISSOCK(stream.st_mode))
        return true;
    if (S_ISFIFO(stream.st_mode) && fstatfs(fd, &file_system) == 0 &&
        file_system.f_type == PIPEFS_MAGIC)
        return true;
    if (!S_ISCHR(stream.st_mode))
        return os_get_fd_path(fd, path) == 0 && strchr(path + 1, '/') && !is_frozen_directory(path);
    for (size_t i = 0; i < grants->devices.count; i++)
        if (stat(grants->devices.items[i].path, &device) == 0 && device.st_dev == stream.st_dev &&
            (S_ISDIR(device.st_mode) || device.st_ino == stream.st_ino))
            return true;
    return false;
}

static bool are_streams_covered(const struct grants *grants)
{
    for (int fd = 0; fd < 3; fd++)
        if (is_writable_stream(fd) && !is_stream_covered(grants, fd))
            return false;
    return true;
}

/* Each descriptor may be -1. */
struct launch_state {
    int connection, launch_ruleset, instance_ruleset;
    bool needs_own_ruleset; /* instead of the instance's */
};

static void clear_launch_state(struct launch_state *state)
{
    close_fd(&state->connection);
    close_fd(&state->launch_ruleset);
    close_fd(&state->instance_ruleset);
}

static int complete_rulesets(const struct grants *grants, struct launch_state *state,
                             struct error *err)
{
    if (ruleset_add_root_directory(state->launch_ruleset, err) < 0)
        return -1;
    if (grants_allow_all(grants) || (state->instance_ruleset >= 0 && !state->needs_own_ruleset))
        return 0;
    close_fd(&state->instance_ruleset);
    state->instance_ruleset = ruleset_create_for_instance(grants, err);
    return state->instance_ruleset < 0 ? -1 : ruleset_add_streams(state->instance_ruleset, err);
}

/* The steps inside the instance. */
static int restrict_process(const struct native_setup *setup, struct launch_state *state,
                            struct error *err)
{
    const struct grants *grants = setup->sandbox->grants;
    struct inherited_fds inherited = {grants, setup->only_stdio,
                                      setup->request.nesting != NOT_IN_INSTANCE,
                                      state->launch_ruleset};
    if ((has_landlock() && complete_rulesets(grants, state, err) < 0) ||
        reopen_inherited_fds(&inherited, err) < 0)
        return -1;
    /* Entering a user namespace grants every capability in it. This also sets no_new_privs, which
     * Landlock and seccomp require. */
    if ((has_landlock() ? drop_privileges(err) : drop_privileges_at_exec(err)) < 0)
        return -1;
    if ((state->instance_ruleset >= 0 && ruleset_enforce(state->instance_ruleset, err) < 0) ||
        (state->launch_ruleset >= 0 && ruleset_enforce(state->launch_ruleset, err) < 0))
        return -1;
    AUTO_CLOSE int listener = -1;
    return install_filter(setup, &listener, err) < 0
               ? -1
               : join_finish(state->connection, listener, err);
}

static int apply_sandbox(const void *context, struct error *err)
{
    const struct native_setup *setup = context;
    const struct grants *grants = setup->sandbox->grants;

    /* First, so that the supervisor works in parallel with the next steps. */
    CLEANUP(clear_launch_state)
    struct launch_state state = {join_send_request(&setup->request, err), -1, -1, false};
    if (state.connection < 0 ||
        (has_landlock() &&
         (state.launch_ruleset = ruleset_create_for_launch(grants, setup->envp, err)) < 0))
        return -1;
    state.needs_own_ruleset = !are_streams_covered(grants);
    CLEANUP(cwd_clear) struct saved_cwd cwd;
    if (cwd_save(grants, &cwd, err) < 0)
        return PROVIDER_FATAL;

    int result =
        join_enter_namespaces(&setup->request, &state.connection, &state.instance_ruleset, err);
    if (result < 0)
        return result;
    return cwd_restore(&cwd, err) < 0 || restrict_process(setup, &state, err) < 0 ? PROVIDER_FATAL
                                                                                  : 0;
}

/* Makes each kind of system call that a supervisor and a launch need. */
static int try_system_calls(const void *sandbox, struct error *err)
{
    if ((!has_capability(CAP_SYS_ADMIN) && enter_new_user_namespace(err) < 0) ||
        enter_new_mount_namespace(err) < 0)
        return -1;
    AUTO_CLOSE int target = open("/proc", OS_OPEN_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int tree = target < 0 ? -1 : tree_clone_read_only(target);
    if (tree < 0 || tree_attach(tree, target) < 0)
        return fail_unavailable_errno(err, "cannot mount in a new namespace");
    AUTO_CLOSE int ruleset =
        has_landlock() ? ruleset_create_for_instance(&(struct grants){}, err) : -1;
    if (drop_privileges(err) < 0 ||
        (has_landlock() && (ruleset < 0 || ruleset_enforce(ruleset, err) < 0)))
        return -1;
    return install_seccomp_filter(FILTER_INSTANCE, sandbox, err);
}

static int probe_native(const struct sandbox_config *sandbox, struct error *err)
{
    ENSURE_ERROR(err);
    if (instance_get_nesting("") != NOT_IN_INSTANCE)
        return 0;
    if (require_device_protection(err) < 0 || run_in_child(try_system_calls, sandbox, err) < 0)
        return -1;
    /* Another sandbox may deny the proof of write. */
    CLEANUP(instance_directory_close) struct instance_directory directory;
    const char *state_dir = sandbox->grants->policy->config->user_dirs.state_dir;
    return instance_directory_open(&directory, state_dir, err) < 0 &&
                   err->code == MRW_E_SANDBOX_UNAVAILABLE
               ? -1
               : 0;
}

static int check_support(const struct sandbox_config *sandbox, struct string_list *gaps,
                         struct error *err)
{
    if (mounts_check_denies(sandbox->grants, err) < 0)
        return -1;

    int abi = landlock_get_abi();
    if (abi < ABI_REFER)
        strlist_printf(gaps,
                       "a command can write to devices outside, and reopen inherited "
                       "files for writing (needs Landlock %d)",
                       ABI_REFER);
    else if (abi < ABI_TRUNCATE)
        strlist_printf(gaps, "a command can truncate a file that it inherits (needs Landlock %d)",
                       ABI_TRUNCATE);
    landlock_add_gaps(abi, true, gaps);
    return 0;
}

static int confine_self(const struct sandbox_config *sandbox, struct error *err)
{
    CLEANUP(clear_setup) struct native_setup setup = {sandbox, .envp = sandbox->environment->items};
    return prepare_setup(&setup, err) < 0 ? -1 : apply_sandbox(&setup, err);
}

/* A partly confined child exits, so no failure prevents a fallback. */
static int confine_child(const void *context, struct error *err)
{
    return apply_sandbox(context, err) < 0 ? -1 : 0;
}

static pid_t spawn_child(const struct sandbox_config *sandbox, const struct child *child,
                         struct error *err)
{
    CLEANUP(clear_setup) struct native_setup setup = {sandbox, child->envp, .only_stdio = true};
    return prepare_setup(&setup, err) < 0 ? -1 : child_start(child, confine_child, &setup, err);
}

static int build_argv(const struct sandbox_config *sandbox, struct string_list *argv,
                      struct error *err)
{
    return argv_add_run(provider_native.name, nullptr, sandbox, argv, err);
}

const struct provider provider_native = {
    .name = "native",
    .denial_signatures = (const char *[]){"read-only file system", "permission denied", nullptr},
    .failure_signatures = run_failure_signatures,
    .failure_status = STATUS_SANDBOX_FAILED,
    .is_live = true,
    .probe = probe_native,
    .check_support = check_support,
    .build_argv = build_argv,
    .confine_self = confine_self,
    .spawn_child = spawn_child,
};
