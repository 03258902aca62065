#include "cli/mutation.h"

static int run_protect(struct invocation *invocation, struct error *err)
{
    static const char *const labels[] = {"protected", "no longer protected:"};
    AUTO_STRING_LIST struct string_list paths = {};

    int result = option_get_value(invocation, &option_remove)
                     ? collect_references(invocation, &paths, err)
                     : collect_paths(invocation, &paths, err);
    return result < 0 ? -1 : update_list(invocation, "paths", paths.items, labels, err);
}

const struct command command_protect = {
    .name = "protect",
    .operands = {"DIR...", .min = 1, .max = UNLIMITED, .kind = VALUE_DIRECTORY},
    .summary = "make a directory inside a root read-only",
    .description =
        "Denies writes to a directory in every mode, and prevents its ancestors from being renamed "
        "or removed. This requires a provider that can create mounts, so the landlock provider "
        "fails if a protected path is inside a grant.\n\n"
        "Protecting .git prevents changes to git hooks and configuration, but also commits.",
    .example = "mrw protect .git\nmrw protect --remove .git",
    .options = OPTIONS(&option_remove, &option_accept_redirect, &option_json),
    .run = run_protect,
};
