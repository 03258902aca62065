#include "cli/mutation.h"

static int run_cap(struct invocation *invocation, struct error *err)
{
    static const char *const labels[] = {"capped", "no longer capped:"};
    return update_list(invocation, "tools", invocation->operands, labels, err);
}

const struct command command_cap = {
    .name = "cap",
    .operands = {"TOOL...", .min = 1, .max = UNLIMITED},
    .summary = "make the roots read-only for one tool of an agent",
    .description = "Makes every additional root read-only for TOOL, which is case-insensitive. The "
                   "primary is not affected. A library call that specifies no tool is capped if "
                   "any tool is. A command line without --tool is never capped.",
    .example = "mrw cap bash",
    .options = OPTIONS(&option_remove, &option_json),
    .run = run_cap,
};
