#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "cli/command_table.h"
#include "cli/output.h"
#include "sandbox/providers/launch.h"
#include "sandbox/sandbox.h"

static const struct option_spec option_state_dir = {
    "state-dir", "DIR", .help = "the state directory; overrides $MRW_HOME",
    .kind = VALUE_DIRECTORY};
static const struct option_spec option_environment_fd = {
    "environment-fd", "FD", .help = "read the command's environment from FD, in `env -0` format"};

constexpr int ENVIRONMENT_SIZE_MAX = 16 << 20;

/* Must run before mrw opens any file, which could be assigned the same descriptor number. */
static int parse_descriptor(const char *text, struct error *err)
{
    size_t fd;
    if (!parse_number(text, &fd) || fd <= STDERR_FILENO || fd > INT_MAX)
        return fail(err, MRW_E_USAGE, "--environment-fd: expected 3 or higher, got '%s'", text);
    return fcntl((int)fd, F_GETFD) < 0 ? fail_errno(err, "invalid --environment-fd %zu", fd)
                                       : (int)fd;
}

/* The variables are passed through `fd` so that they, for example LD_PRELOAD, do not affect mrw. */
static int read_environment(int fd, struct string_list *environment, struct error *err)
{
    AUTO_BUFFER struct string_buffer bytes = {};
    if (read_all(fd, ENVIRONMENT_SIZE_MAX, &bytes) < 0)
        return fail_errno(err, "cannot read the environment from descriptor %d", fd);
    close(fd);
    for (size_t offset = 0; offset < bytes.length; offset += strlen(bytes.data + offset) + 1)
        strlist_add(environment, bytes.data + offset);
    return environment->arena.failed ? fail_memory(err) : 0;
}

/* Replaces this process with the confined command. Returns only on failure. */
static int exec_command(struct invocation *invocation, struct error *err)
{
    char path[PATH_MAX];
    const char *state_dir = option_get_value(invocation, &option_state_dir);
    if (state_dir && (path_expand_argument(path, state_dir) < 0 || setenv("MRW_HOME", path, 1) < 0))
        return fail_errno(err, "cannot access the state directory %s", state_dir);
    const char *fd_argument = option_get_value(invocation, &option_environment_fd);
    int fd = fd_argument ? parse_descriptor(fd_argument, err) : 0;

    /* Read `fd` last: while fetching the policy, the launcher may exec the full binary. */
    AUTO_POLICY_REF struct policy_ref ref = {};
    AUTO_STRING_LIST struct string_list environment = {};
    AUTO_GRANTS struct grants grants = {};
    if (fd < 0 || invocation_get_policy(invocation, &ref, err) < 0 ||
        (fd_argument && read_environment(fd, &environment, err) < 0) ||
        grants_compute(ref.policy, &grants, err) < 0)
        return -1;
    if (grants.notice)
        print_notice("%s", grants.notice);
    fflush(stdout);

    char *empty_environment[] = {nullptr};
    AUTO_CLOSE int config_fd = workspace_dup_config_fd(invocation->workspace, &ref);
    struct command_spec job = {.argv = invocation->operands, .config_fd = config_fd};
    if (fd_argument)
        job.envp = environment.items ?: empty_environment;
    mrw_sandbox_options options = invocation_get_sandbox_options(invocation);
    struct sandbox_config sandbox = {.grants = &grants, .flags = options.flags};
    int status = sandbox_exec(&sandbox, options.provider, &job, err);
    add_workspace_to_hint(invocation, err);
    print_error(err);
    return status;
}

const struct command command_run = {
    .name = "run",
    .operands = {"[--] COMMAND [ARGUMENT...]", .min = 1, .max = UNLIMITED, .kind = VALUE_COMMAND},
    .summary = "run a command that can write only to the workspace",
    .description =
        "Runs COMMAND in the current directory. It and its descendants can write to the primary, "
        "the granted roots, the allowances and the temp directories, and the kernel denies every "
        "other write. Reads are not restricted, and the network is restricted only with "
        "--no-network. Under the native provider, a change of the roots also reaches running "
        "commands.\n\n"
        "TMPDIR, XDG_CACHE_HOME and the cache variables of common tools are set to paths in the "
        "workspace's cache directory, unless their values are already writable. MRW_WORKSPACE and "
        "MRW_HOME are set, so that mrw uses the same workspace inside the sandbox.\n\n"
        "The exit status is that of COMMAND. It is 125 if mrw failed before starting it, 126 if it "
        "is not executable, and 127 if it was not found.",
    .example = "mrw run -- make -C ../lib\n"
               "mrw run --mode read-only --no-network -- ./audit.sh",
    .options =
        OPTIONS(&option_mode, &option_tool, &option_provider, &option_no_network,
                &option_require_full, &option_any_tool, &option_state_dir, &option_environment_fd),
    .failure_status = STATUS_SANDBOX_FAILED,
    .run = exec_command,
};
