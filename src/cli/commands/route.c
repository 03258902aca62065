#include "context/browse/route.h"
#include "base/owned_result.h"
#include "cli/command.h"
#include "cli/output.h"
#include "context/codec/context_json.h"

static int run_route(struct invocation *invocation, struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};

    if (invocation_get_policy(invocation, &ref, err) < 0)
        return -1;
    AUTO_RESULT mrw_owner *owner = route_get_owner(ref.config, invocation->operands[0], err);
    if (!owner)
        return -1;
    if (invocation->json)
        return print_json(owner_to_json(owner), err);
    print_path(owner->root);
    return 0;
}

const struct command command_route = {
    .name = "route",
    .operands = {"PATH", .min = 1, .max = 1, .kind = VALUE_FILE},
    .summary = "print the granted root that contains a path",
    .description = "Prints the primary or the additional root that contains PATH, for single-root "
                   "tools such as language servers. PATH need not exist. A relative PATH is "
                   "resolved from the primary; other roots are not searched.",
    .example = "mrw route ../lib/src/parse.c",
    .options = OPTIONS(&option_json),
    .run = run_route,
};
