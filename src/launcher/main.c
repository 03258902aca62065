/* The launcher is `mrw run` and its supervisors alone, linked statically with musl, since loading
 * glibc and the full binary would double the overhead of mrw per command. It is installed as mrw,
 * and executes the full binary for every other command and to start a daemon. */
#include <sys/auxv.h>

#include "base/file.h"
#include "base/path.h"
#include "cli/command_table.h"
#include "cli/output.h"
#include "cli/parse.h"
#include "client/autostart.h"
#include "sandbox/sandbox.h"

static char **arguments;

const struct command command_expand_cwd = {.name = "expand-cwd"};

const struct command *get_command_by_index(size_t index)
{
    return index == 0 ? &command_run : nullptr;
}

/* Executes the full binary only if `launcher` is in an installation prefix. Files near any other
 * location are untrusted. */
static void exec_from_prefix(const char *launcher, struct error *err)
{
    char program[PATH_MAX];

    if (!path_resolve_install_relative(program, launcher, MRW_LAUNCHER_TO_PROGRAM,
                                       MRW_PROGRAM_TO_LAUNCHER))
        return;
    execv(program, arguments);
    fail_errno(err, "cannot execute the full mrw binary %s", program);
}

[[noreturn]] static void exec_full_binary(void)
{
    const char *executed_path = (const char *)getauxval(AT_EXECFN);
    char path[PATH_MAX];
    struct error err;

    fail(&err, MRW_E_MISSING,
         "cannot find the full mrw binary: %s is outside its installation prefix", executed_path);
    if (realpath(executed_path, path))
        exec_from_prefix(path, &err);
    /* PREFIX/bin may itself be a symlink, for example into a dotfiles repository. */
    if (path_expand_argument(path, executed_path) == 0 && path_normalize(path, path) == 0)
        exec_from_prefix(path, &err);
    hint(&err, "reinstall mrw; to run it from another directory, create a symlink, not a copy");
    print_error(&err);
    exit(STATUS_SANDBOX_FAILED);
}

int client_start_daemon(struct client *, struct error *)
{
    exec_full_binary();
}

/* Without $HOME or getcwd(), glibc has fallbacks that musl lacks. */
static bool has_home_and_cwd(void)
{
    const char *home = getenv("HOME");
    char cwd[PATH_MAX];

    return home && home[0] == '/' && getcwd(cwd, sizeof(cwd));
}

int main(int argc, char **argv)
{
    static struct invocation invocation;
    struct error err;

    arguments = argv;
    if (parse_arguments(argc, argv, &invocation, &err) < 0 ||
        (invocation.command != &command_run && invocation.command != &command_supervise) ||
        option_get_value(&invocation, &option_help) || !has_home_and_cwd() ||
        reserve_closed_streams() < 0)
        exec_full_binary();

    int status = invocation.command->run(&invocation, &err);
    if (status >= 0)
        return status;
    add_workspace_to_hint(&invocation, &err);
    print_error(&err);
    return command_run.failure_status;
}
