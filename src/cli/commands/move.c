#include "cli/mutation.h"

static int run_move(struct invocation *invocation, struct error *err)
{
    size_t position;

    if (!parse_number(invocation->operands[1], &position)) {
        fail(err, MRW_E_USAGE, "'%s' is not a position", invocation->operands[1]);
        return hint(err, "positions are integers that start at 1, as shown by `mrw list`");
    }
    return set_root_field(invocation, "position", cJSON_CreateNumber((double)position),
                          "is now at position ", err);
}

const struct command command_move = {
    .name = "move",
    .operands = {"ROOT POSITION", .min = 2, .max = 2, .kind = VALUE_ROOT},
    .summary = "change a root's position in the list",
    .description = "Moves a root to POSITION, counted from 1. The order does not affect access.",
    .example = "mrw move lib 1",
    .options = OPTIONS(&option_json),
    .run = run_move,
};
