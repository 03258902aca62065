#include "base/path.h"
#include "cli/mutation.h"
#include "config/record_status.h"

/* A worktree's git directory stays granted after the root that contains it is removed. A confined
 * command could have created that worktree, so the user is notified. */
static void print_git_directory_notice(const char *removed_path, const char *root,
                                       const struct record_status *status)
{
    if (status->git_dir && path_overlaps(status->git_dir, removed_path))
        print_notice("%s stays writable, as the git directory of %s; to deny it: mrw protect %s",
                     status->git_dir, root, QUOTED(status->git_dir));
}

static void print_remaining_grants(const struct config *config, const char *removed_path,
                                   const struct record_states *states)
{
    const struct record_list *roots = &config->lists[MRW_KIND_ROOT];

    print_git_directory_notice(removed_path, config->primary, &states->primary);
    for (size_t i = 0; i < roots->count; i++)
        print_git_directory_notice(removed_path, record_get_path(&roots->items[i]),
                                   &states->lists[MRW_KIND_ROOT][i]);
}

static int run_remove(struct invocation *invocation, struct error *err)
{
    AUTO_STRING_LIST struct string_list roots = {};

    if (collect_references(invocation, &roots, err) < 0)
        return -1;
    AUTO_JSON cJSON *result =
        send_mutation(invocation, build_list_params("roots", roots.items), "removed", err);
    if (!result)
        return -1;

    /* The change is committed, so a failed lookup only omits the notices. */
    AUTO_POLICY_REF struct policy_ref ref = {};
    AUTO_RECORD_STATES struct record_states states = {};
    bool has_config = invocation_get_policy(invocation, &ref, err) == 0;
    bool has_states = has_config && config_read_states(ref.config, &states, err) == 0;
    for (const cJSON *record = json_get(result, "changed")->child; has_config && record;
         record = record->next) {
        print_shared_temp_notice(ref.config, get_changed_path(record), "stays");
        if (has_states)
            print_remaining_grants(ref.config, get_changed_path(record), &states);
    }
    return finish_mutation(invocation, result, err);
}

const struct command command_remove = {
    .name = "remove",
    .operands = {"ROOT...", .min = 1, .max = UNLIMITED, .kind = VALUE_ROOT},
    .summary = "remove roots from the workspace",
    .description =
        "Removes each root from the workspace. If one is rejected, none is removed. No file is "
        "modified. A ROOT is a position in `mrw list`, an alias, an id or a path.\n\n"
        "Later writes to the root are denied. If a running command keeps write access, the root is "
        "still removed, but mrw names the process, offers to stop it if run on a terminal, and "
        "exits "
        "with 1 unless it has stopped. The same applies to every command that restricts access.",
    .example = "mrw remove ../lib\nmrw remove 2 spec",
    .options = OPTIONS(&option_json),
    .run = run_remove,
};
