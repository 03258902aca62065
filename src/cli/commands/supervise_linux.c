/* The supervisor of a native instance, or the one that mrw_spawn() starts for the landlock
 * provider. Neither grants additional access, because it has only the privileges of its parent
 * process. */
#include "base/file.h"
#include "cli/command_table.h"
#include "protocol/config_codec.h"
#include "sandbox/supervisor/supervisor.h"
#include "supervisor/event_loop.h"

static const struct option_spec option_instance = {
    "instance", "DIR", .help = "supervise an instance in the state directory DIR"};

constexpr int CONFIG_SIZE_MAX = 16 << 20;

static int run_supervise(struct invocation *invocation, struct error *err)
{
    const char *state_dir = option_get_value(invocation, &option_instance);
    if (state_dir)
        return supervise_instance(state_dir, err);

    AUTO_BUFFER struct string_buffer input = {};
    if (read_all(STDIN_FILENO, CONFIG_SIZE_MAX, &input) < 0)
        return fail_errno(err, "cannot read the workspace configuration from stdin");
    if (input.length == 0)
        return fail(err, MRW_E_USAGE, "expected a workspace configuration on stdin");
    AUTO_CONFIG struct config *config = config_decode(input.data, err);
    AUTO_POLICY struct policy *policy =
        config ? policy_new(config, &invocation->caller, err) : nullptr;
    return policy ? supervisor_detach(policy, STDOUT_FILENO, err) : -1;
}

const struct command command_supervise = {
    .name = "supervise",
    .description = "Internal to mrw. Requires a socket on stdin with --instance, and otherwise a "
                   "configuration on stdin and a socket on stdout.",
    .options = OPTIONS(&option_mode, &option_tool, &option_any_tool, &option_instance),
    .run = run_supervise,
};
