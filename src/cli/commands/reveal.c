#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "base/escape.h"
#include "base/os.h"
#include "base/path.h"
#include "cli/operands.h"
#include "policy/exposure.h"

extern char **environ;

/* Searches $PATH for OS_REVEAL_COMMAND, skipping files that a confined command can modify. */
static bool find_opener(const struct policy *policy, char opener[PATH_MAX])
{
    AUTO_FREE char *search_path = strdup(getenv("PATH") ?: "/usr/bin:/bin");
    char candidate[PATH_MAX];

    for (char *rest = search_path, *directory; (directory = strsep(&rest, ":"));)
        if (directory[0] == '/' && path_join(candidate, directory, OS_REVEAL_COMMAND) == 0 &&
            access(candidate, X_OK) == 0 && !sandbox_can_modify(policy, candidate) &&
            realpath(candidate, opener))
            return true;
    return false;
}

static int run_reveal(struct invocation *invocation, struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};
    char opener[PATH_MAX];
    pid_t pid;
    int status;

    const struct record *root = find_available_root(invocation, &ref, err);
    if (!root)
        return -1;
    char *argv[] = {(char *)OS_REVEAL_COMMAND, (char *)root->recorded_path, nullptr};
    if (!find_opener(ref.policy, opener))
        fail(err, MRW_E_NOT_FOUND, "cannot find a trusted %s in $PATH", OS_REVEAL_COMMAND);
    else if ((errno = posix_spawn(&pid, opener, nullptr, nullptr, argv, environ)) != 0 ||
             waitpid(pid, &status, 0) < 0)
        fail_errno(err, "cannot run %s", opener);
    else if (status != 0)
        fail(err, MRW_E_IO, "%s could not open a file manager", OS_REVEAL_COMMAND);
    else
        return 0;
    return hint(err, "to change to the directory: cd %s", QUOTED(root->recorded_path));
}

const struct command command_reveal = {
    .name = "reveal",
    .operands = {"ROOT", .min = 1, .max = 1, .kind = VALUE_ROOT},
    .summary = "open a root in the file manager",
    .description = "Opens a root in the file manager, with xdg-open on Linux and open on macOS.",
    .run = run_reveal,
};
