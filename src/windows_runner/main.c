/* mrw-acl-run.exe: runs a command that may write only a set of roots. See docs/windows.md. */
#include <stdio.h>

#include "dacl.h"
#include "grant_set.h"
#include "spawn.h"
#include "token.h"

constexpr int EXIT_RUNNER_FAILED = 127;

/* Disables the expansion of * and ? in arguments, which some mingw-w64 runtimes perform. */
int _dowildcard = 0;

static const char help[] =
    "usage: mrw-acl-run --workspace DIR --temp DIR --mode MODE [--root DIR]... -- COMMAND...\n"
    "       mrw-acl-run --revoke DIR\n"
    "\n"
    "Runs COMMAND under a write-restricted token.\n"
    "\n"
    "  --workspace DIR       the primary root\n"
    "  --root DIR            an additional root; may be repeated\n"
    "  --temp DIR            the parent of the run's private temp directory\n"
    "  --mode MODE           workspace-write or read-only\n"
    "  --write-sid SID       with --temp-write-sid, from a host that has made --temp private\n"
    "  --temp-write-sid SID\n"
    "  --revoke DIR          remove the ACEs that earlier runs added to a root\n"
    "\n"
    "Enforcement is partial. In both modes the command can still delete files in any directory of\n"
    "which you have full control, such as your profile, and write what Everyone may write.\n";

/* Modifies nothing on disk until the token is verified to be restricted. */
static int run_command(struct grant_set *grants, wchar_t *const arguments[], DWORD *exit_code)
{
    struct options options;
    struct command command;
    if (options_parse(&options, arguments) < 0 || grant_set_init(grants, &options) < 0 ||
        command_init(&command, options.command) < 0)
        return -1;

    AUTO_HANDLE HANDLE token =
        token_create(&grants->temp_sid, options.writable ? &grants->roots_sid : nullptr);
    if (!token || grant_set_apply(grants) < 0)
        return -1;
    return spawn_and_wait(token, &command, exit_code);
}

static int revoke_root(wchar_t *const arguments[])
{
    if (!arguments[0] || arguments[1])
        return fail(L"usage: --revoke requires exactly one directory argument");
    AUTO_DIRECTORY struct directory root = {};
    return directory_open_root(&root, arguments[0]) < 0 ? -1 : dacl_revoke(&root);
}

int wmain(int argc, wchar_t *argv[])
{
    if (argc == 2 && wcscmp(argv[1], L"--help") == 0)
        return fputs(help, stdout) < 0 ? EXIT_RUNNER_FAILED : 0;

    /* The cleanup can overwrite last_error, so it must run after error_print(). */
    CLEANUP(grant_set_clear) struct grant_set grants = {};
    DWORD exit_code = 0;
    int result;
    if (argc < 2)
        result = fail(L"usage: no arguments; see --help");
    else if (wcscmp(argv[1], L"--revoke") == 0)
        result = revoke_root(argv + 2);
    else
        result = run_command(&grants, argv + 1, &exit_code);
    if (result == 0)
        return (int)exit_code;
    error_print(L"windows-acl-run");
    return EXIT_RUNNER_FAILED;
}
