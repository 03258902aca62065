#include <string.h>

#include "base/path.h"
#include "cli/mutation.h"
#include "config/git.h"

static const struct option_spec option_alias = {"alias", "NAME", .help = "an alias for the root"};
static const struct option_spec option_access = {
    "access", "LEVEL", .help = "the access level; by default (inherit), that of the primary",
    .choices = "inherit read-only read-write"};

static void print_root_notices(const struct config *config, const cJSON *record)
{
    const char *path = get_changed_path(record), *access = json_get_string(record, "access");
    char top_level[PATH_MAX];

    print_shared_temp_notice(config, path, "was");
    /* A commit writes to the top-level .git, which a subdirectory's grant does not include. */
    if (access && strcmp(access, access_get_name(MRW_ACCESS_READ_ONLY)) != 0 &&
        path_copy(top_level, path) == 0 && git_find_top_level(top_level, config->user_dirs.home) &&
        strcmp(top_level, path) != 0)
        print_notice("%s is a subdirectory of a git repository; commits need its top level, %s",
                     path, top_level);
}

static int run_add(struct invocation *invocation, struct error *err)
{
    const char *alias = option_get_value(invocation, &option_alias);
    AUTO_STRING_LIST struct string_list paths = {};

    if (alias && invocation->operand_count > 1) {
        fail(err, MRW_E_USAGE, "--alias requires one path, got %d", invocation->operand_count);
        return hint(err, "add each path with a separate command");
    }
    if (collect_paths(invocation, &paths, err) < 0)
        return -1;
    cJSON *params =
        build_add_params(paths.items, alias, option_get_value(invocation, &option_access));
    AUTO_JSON cJSON *result = send_mutation(invocation, params, "added", err);
    if (!result)
        return -1;

    /* The change is committed, so a failed lookup only omits the notices. */
    AUTO_POLICY_REF struct policy_ref ref = {};
    if (invocation_get_policy(invocation, &ref, err) == 0)
        for (const cJSON *record = json_get(result, "changed")->child; record;
             record = record->next)
            print_root_notices(ref.config, record);
    return finish_mutation(invocation, result, err);
}

const struct command command_add = {
    .name = "add",
    .operands = {"PATH...", .min = 1, .max = UNLIMITED, .kind = VALUE_DIRECTORY},
    .summary = "add directories to the workspace as roots",
    .description =
        "Adds each directory as a root. If one is rejected, none is added. The grant applies to "
        "the directory that PATH resolves to now: if a symlink in PATH is changed later, the root "
        "becomes redirected and grants nothing.\n\n"
        "A root must not overlap the primary or another root, or contain the home directory.",
    .example = "mrw add ../lib\nmrw add ~/code/spec --alias spec --access read-only",
    .options = OPTIONS(&option_alias, &option_access, &option_accept_redirect, &option_json),
    .run = run_add,
};
