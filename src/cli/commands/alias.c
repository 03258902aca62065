#include "cli/mutation.h"

static int run_alias(struct invocation *invocation, struct error *err)
{
    const char *alias = invocation->operands[1];

    return set_root_field(invocation, "alias", json_create_text(alias),
                          alias && *alias ? "now has the alias " : "now has no alias", err);
}

const struct command command_alias = {
    .name = "alias",
    .operands = {"ROOT [NAME]", .min = 1, .max = 2, .kind = VALUE_ROOT},
    .summary = "set or clear a root's alias",
    .description = "Sets a root's alias, which commands accept as a ROOT and the model's context "
                   "includes. Without NAME, clears the alias. NAME has at most 120 characters, "
                   "contains no control characters, and is not all digits.",
    .example = "mrw alias ../lib lib",
    .options = OPTIONS(&option_json),
    .run = run_alias,
};
