#include "cli/help.h"
#include "cli/parse.h"

static int run_help(struct invocation *invocation, struct error *err)
{
    if (invocation->operand_count == 0) {
        print_overview(stdout);
        return 0;
    }
    const struct command *command = find_command(invocation->operands[0], err);
    if (command)
        print_command_help(command);
    return command ? 0 : -1;
}

const struct command command_help = {
    .name = "help",
    .operands = {"[COMMAND]", .max = 1},
    .summary = "describe a command, or list all commands",
    .description = "Prints the --help text of COMMAND. Without COMMAND, lists all commands.",
    .run = run_help,
};
