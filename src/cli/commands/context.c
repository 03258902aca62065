#include "cli/command.h"
#include "cli/output.h"
#include "context/codec/context_json.h"
#include "context/topology/topology.h"

static int run_context(struct invocation *invocation, struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};
    AUTO_GRANTS struct grants grants = {};

    if (invocation_get_policy(invocation, &ref, err) < 0 ||
        topology_compute_grants(ref.policy, &grants, err) < 0)
        return -1;
    AUTO_FREE char *text = topology_format(&grants, err);
    if (!text)
        return -1;
    if (invocation->json)
        return print_json(topology_to_json(text, &grants), err);
    fputs(text, stdout);
    return 0;
}

const struct command command_context = {
    .name = "context",
    .summary = "print the description of the roots for a model",
    .description = "Prints the primary, each granted root with its alias and its access in the "
                   "selected mode, the protected paths and the caps. The output is deterministic, "
                   "and is empty for a workspace with no records.",
    .example = "mrw context --mode read-only",
    .options = OPTIONS(&option_mode, &option_tool, &option_json),
    .run = run_context,
};
