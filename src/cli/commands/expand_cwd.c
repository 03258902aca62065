/* mrw expand-cwd: the wrapper of a printed bwrap command line. Without --chdir, bwrap starts the
 * command in $HOME or / if it cannot enter the cwd. --chdir takes an absolute path, which is known
 * only when the host starts the line. A shell could insert it, but would alter the environment. */
#include <string.h>

#include "cli/command_table.h"
#include "sandbox/process/launch_record.h"
#include "sandbox/providers/bwrap/bwrap.h"

static const struct option_spec option_state_directory = {"state-dir", "DIR",
                                                          .help = "the state directory"};
static const struct option_spec option_cache_directory = {
    "cache-dir", "DIR", .help = "the workspace's cache directory"};

/* The line may be older than the workspace's records, so its own mounts are the grants. */
static int register_command(const struct invocation *invocation, struct error *err)
{
    const struct config config = {
        .primary = option_get_value(invocation, &option_workspace),
        .user_dirs.state_dir = option_get_value(invocation, &option_state_directory),
        .user_dirs.cache_dir = option_get_value(invocation, &option_cache_directory),
    };
    AUTO_LAUNCH_RECORD struct launch_record record = {};

    if (!config.primary || !config.user_dirs.state_dir)
        return 0;
    launch_record_init(&record, config.user_dirs.state_dir, &provider_bwrap,
                       invocation->caller.mode);
    launch_record_add_workspace(&record, &config, invocation->caller.tool);
    for (char **option = invocation->operands; option[1] && strcmp(*option, "--") != 0; option++) {
        const char *path = option[1];
        if (strcmp(*option, "--unshare-net") == 0)
            launch_record_add_field(&record, FIELD_NO_NETWORK, "");
        if (!option[2] || strcmp(path, option[2]) != 0)
            continue;
        if (strcmp(*option, "--bind") == 0 || strcmp(*option, "--dev-bind") == 0)
            launch_record_add_field(&record, FIELD_ALLOW, path);
        else if (strcmp(*option, "--ro-bind") == 0 && strcmp(path, "/") != 0)
            launch_record_add_field(&record, FIELD_DENY, path);
    }
    if (record.text.failed)
        return fail(err, MRW_E_NO_MEMORY, "bwrap: out of memory");
    launch_record_register(&record);
    return 0;
}

/* Error messages start with the provider's failure signature, by which a host detects them. */
static int run_expand_cwd(struct invocation *invocation, struct error *err)
{
    char **argv = invocation->operands, **option = argv;
    char cwd[PATH_MAX];

    while (option[1] && (strcmp(option[0], "--chdir") != 0 || strcmp(option[1], ".") != 0))
        option++;
    if (!option[1])
        return fail(err, MRW_E_USAGE, "bwrap: the command line has no `--chdir .` to expand");
    if (!getcwd(cwd, sizeof(cwd))) {
        fail_errno(err, "bwrap: cannot chdir to the current directory");
        return hint(err, "run the command from a directory that is accessible by its path");
    }
    option[1] = cwd;
    if (register_command(invocation, err) < 0)
        return -1;
    execvp(argv[0], argv);
    return fail_errno(err, "bwrap: cannot execute %s", argv[0]);
}

const struct command command_expand_cwd = {
    .name = BWRAP_WRAPPER_COMMAND,
    .operands = {"RUNNER [ARG]...", .min = 1, .max = UNLIMITED, .kind = VALUE_COMMAND},
    .description = "Executes RUNNER with the current directory in the first `--chdir .`.",
    .options = OPTIONS(&option_mode, &option_tool, &option_any_tool, &option_state_directory,
                       &option_cache_directory),
    .failure_status = BWRAP_FAILURE_STATUS,
    .run = run_expand_cwd,
};
