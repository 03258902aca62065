/* Only the landlock provider starts `mrw supervise`, so on macOS it always fails. */
#include "cli/command_table.h"

static int run_supervise(struct invocation *, struct error *err)
{
    return fail(err, MRW_E_SANDBOX_UNAVAILABLE, "the supervisor requires Linux");
}

const struct command command_supervise = {
    .name = "supervise",
    .description = "An internal command that libmrwfence starts on Linux.",
    .run = run_supervise,
};
