/* mrw: parses the command line, runs the command, and reports its error. */
#include <string.h>

#include "base/file.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/parse.h"

static void invocation_clear(struct invocation *invocation)
{
    mrw_workspace_close(invocation->workspace);
    free(invocation->options);
    free(invocation->operands);
}

static int dispatch_command(int argc, char **argv, struct invocation *invocation, struct error *err)
{
    if (argc == 2 && (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0)) {
        printf("mrw %s\n", mrw_version());
        return 0;
    }
    if (parse_arguments(argc, argv, invocation, err) < 0)
        return -1;
    if (reserve_closed_streams() < 0)
        return fail_errno(err, "cannot open /dev/null");

    bool help = option_get_value(invocation, &option_help);
    if (!invocation->command) {
        print_overview(help ? stdout : stderr);
        return help ? 0 : error_code_get_exit_status(MRW_E_USAGE);
    }
    if (!help)
        return invocation->command->run(invocation, err);
    print_command_help(invocation->command);
    return 0;
}

int main(int argc, char **argv)
{
    CLEANUP(invocation_clear) struct invocation invocation = {};
    struct error err;

    int status = dispatch_command(argc, argv, &invocation, &err);
    if (status >= 0 && flush_stdout(&err) == 0)
        return status;

    add_workspace_to_hint(&invocation, &err);
    status = report_command_error(&err, invocation.json);
    return invocation.command ? (invocation.command->failure_status ?: status) : status;
}
