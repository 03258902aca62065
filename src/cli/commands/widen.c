#include "cli/command.h"
#include "cli/confined_command.h"

static int run_widen(struct invocation *invocation, struct error *err)
{
    if (!invocation_get_workspace(invocation, err))
        return -1;
    AUTO_COMMAND mrw_command *command =
        workspace_widen(invocation->workspace, invocation->caller.tool, invocation->operands, err);
    return command ? print_confined_command(command, invocation->json, err) : -1;
}

const struct command command_widen = {
    .name = "widen",
    .operands = {"-- RUNNER [ARG]...", .min = 1, .max = UNLIMITED, .kind = VALUE_COMMAND},
    .summary = "add the roots to a host's single-root sandbox command line",
    .description =
        "Takes a sandbox command line that grants only the primary, and prints it with this "
        "workspace's roots, allowances and denies added. The mode is inferred from the command "
        "line. If the workspace has no records, the command line is printed unchanged.\n\n"
        "It supports the flags of bwrap (--ro-bind / /, --dev, --proc, --unshare-pid, "
        "--die-with-parent, --tmpfs /tmp and one --bind), of landlock-run (--ro / and --rw), of "
        "sandbox-exec (-p with a profile that denies writes) and of the Windows ACL runner "
        "(--workspace, --temp, --mode and the two SIDs). It rejects any other flag, a repeated "
        "flag, and a policy that the runner does not support.",
    .example = "mrw widen -- bwrap --ro-bind / / --dev /dev --bind \"$PWD\" \"$PWD\" -- make test",
    .options = OPTIONS(&option_tool, &option_json),
    .run = run_widen,
};
