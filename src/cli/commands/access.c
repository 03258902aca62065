#include "cli/mutation.h"

static int run_access(struct invocation *invocation, struct error *err)
{
    const char *level = invocation->operands[1];
    mrw_access access;

    if (access_parse(level, &access, err) < 0)
        return -1;
    return set_root_field(invocation, "access", json_create_text(level), "now has the access ",
                          err);
}

const struct command command_access = {
    .name = "access",
    .operands = {"ROOT LEVEL", .min = 2, .max = 2, .kind = VALUE_ROOT,
                 .choices = "inherit read-only read-write"},
    .summary = "make a root read-only or writable",
    .description = "Sets a root's access. With inherit it is writable whenever the primary is. "
                   "With read-only it is never writable, not even in danger-full-access mode. With "
                   "read-write it is writable even in read-only mode.",
    .example = "mrw access lib read-only",
    .options = OPTIONS(&option_json),
    .run = run_access,
};
