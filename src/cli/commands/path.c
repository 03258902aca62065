#include "cli/operands.h"
#include "cli/output.h"
#include "protocol/record_json.h"

static int run_path(struct invocation *invocation, struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};
    const struct record_status status = {.state = MRW_STATE_AVAILABLE};

    const struct record *root = find_available_root(invocation, &ref, err);
    if (!root)
        return -1;
    if (invocation->json)
        return print_json(record_to_json(root, &status), err);
    print_path(root->recorded_path);
    return 0;
}

const struct command command_path = {
    .name = "path",
    .operands = {"ROOT", .min = 1, .max = 1, .kind = VALUE_ROOT},
    .summary = "print a root's directory",
    .description = "Prints the canonical path of a root. Fails if the root is not available.",
    .example = "cd \"$(mrw path lib)\"",
    .options = OPTIONS(&option_json),
    .run = run_path,
};
