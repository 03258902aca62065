#include "cli/command.h"
#include "cli/confined_command.h"

static int run_confine(struct invocation *invocation, struct error *err)
{
    if (!invocation_get_workspace(invocation, err))
        return -1;
    AUTO_COMMAND mrw_command *command =
        workspace_confine(invocation->workspace, &invocation->caller,
                          invocation_get_sandbox_options(invocation), invocation->operands, err);
    return command ? print_confined_command(command, invocation->json, err) : -1;
}

const struct command command_confine = {
    .name = "confine",
    .operands = {"-- COMMAND [ARG]...", .min = 1, .max = UNLIMITED, .kind = VALUE_COMMAND},
    .summary = "print the command line that runs a command confined",
    .description =
        "Prints the shell-quoted command line that confines COMMAND to this workspace, without "
        "running it. A provider specified with --provider is not probed, so its command line can "
        "be printed on any platform. The line is a snapshot of the grants: generate a new one for "
        "each command.\n\n"
        "With --json, the result also lists what the provider does not enforce, and the stderr "
        "messages that indicate a denied write or a runner failure.",
    .example = "mrw confine --provider bwrap -- make test\n"
               "mrw confine --provider seatbelt --json -- make test",
    .options = OPTIONS(&option_provider, &option_mode, &option_tool, &option_no_network,
                       &option_require_full, &option_json),
    .run = run_confine,
};
