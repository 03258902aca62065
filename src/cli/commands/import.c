#include <string.h>

#include "cli/mutation.h"
#include "cli/prompt.h"
#include "cli/table.h"
#include "cli/unreached_commands.h"
#include "context/codec/context_json.h"
#include "lib/context.h"

static const struct option_spec option_yes = {"yes", .help = "do not ask for confirmation"};
static const struct option_spec option_dry_run = {"dry-run", .help = "only print the preview"};

static void add_skipped_row(struct table *table, const mrw_import_entry *entry)
{
    table_add_cell(table, STYLE_DIM, "skip");
    table_add_cell(table, STYLE_DIM, "%s (%s: %s)", entry->written,
                   error_code_get_name(entry->skipped), entry->reason);
    table_end_row(table);
}

/* Shows the resolved path, because that is the directory that would be granted. */
static void add_granted_row(struct table *table, const mrw_import_entry *entry)
{
    static const char *const descriptions[] = {
        [MRW_ACCESS_INHERIT] = "writable, as the primary is",
        [MRW_ACCESS_READ_ONLY] = "read-only",
        [MRW_ACCESS_READ_WRITE] = "writable, even in read-only mode",
    };
    table_add_cell(table, STYLE_SUCCESS, "add");
    table_add_cell(table, STYLE_PLAIN, "%s (%s%s%s)", entry->recorded_path,
                   descriptions[entry->access], entry->alias ? "; alias " : "", entry->alias ?: "");
    table_end_row(table);
    if (strcmp(entry->path, entry->recorded_path) != 0)
        table_add_note(table, STYLE_WARNING, "through a symlink: the file lists %s",
                       entry->written);
    if (entry->reason)
        table_add_note(table, STYLE_DIM, "%s", entry->reason);
}

/* Prints the grants last, so that skipped entries cannot scroll them off the screen. */
static int print_preview(const mrw_import *import, struct error *err)
{
    AUTO_TABLE struct table table = {};

    for (const mrw_import_entry *const *entry = import->entries; *entry; entry++)
        if ((*entry)->skipped)
            add_skipped_row(&table, *entry);
    for (const mrw_import_entry *const *entry = import->entries; *entry; entry++)
        if (!(*entry)->skipped)
            add_granted_row(&table, *entry);
    return table_print(&table, err);
}

static int confirm_import(const struct invocation *invocation, size_t count, struct error *err)
{
    if (option_get_value(invocation, &option_yes))
        return 0;
    if (!can_prompt(invocation)) {
        fail(err, MRW_E_DENIED, "no root was added: confirmation requires a terminal");
        return hint(err, "if you trust the file and have reviewed its grants, repeat with --yes");
    }
    if (prompt_confirmation("Add %zu root%s to this workspace?", count, count == 1 ? "" : "s"))
        return 0;
    return fail(err, MRW_E_DENIED, "no root was added");
}

static int run_import(struct invocation *invocation, struct error *err)
{
    mrw_workspace *workspace = invocation_get_workspace(invocation, err);
    bool dry_run = option_get_value(invocation, &option_dry_run);
    char path[PATH_MAX];

    if (!workspace || expand_path_operand(path, invocation->operands[0], err) < 0)
        return -1;
    AUTO_RESULT mrw_import *import = workspace_import_preview(workspace, path, err);
    if (!import || (!invocation->json && print_preview(import, err) < 0))
        return -1;
    size_t count = import->additions;
    AUTO_JSON cJSON *result = nullptr;
    if (!dry_run && count > 0 &&
        (confirm_import(invocation, count, err) < 0 ||
         !(result = workspace_call(workspace, "add",
                                   params_request_report(build_import_params(import)), err))))
        return -1;

    if (invocation->json) {
        cJSON *json = import_to_json(import), *unreached = json_get(result, "unreached");
        if (unreached)
            json = params_put(json, "unreached", cJSON_Duplicate(unreached, true));
        if (print_json(json, err) < 0)
            return -1;
    } else if (count == 0) {
        puts("nothing to add");
    } else {
        printf("%s %zu root%s\n", dry_run ? "would add" : "added", count, count == 1 ? "" : "s");
    }
    return finish_mutation(invocation, result, err);
}

const struct command command_import = {
    .name = "import",
    .operands = {"FILE", .min = 1, .max = 1, .kind = VALUE_FILE},
    .summary = "add the roots that a workspace file lists",
    .description =
        "Reads VS Code's *.code-workspace, mrw's *.dsh-workspace.json, or the earlier DSH plugin's "
        "multi_root_workspace.json. A file in a repository can list any directory, so this prints "
        "a preview and asks for confirmation; without a terminal it requires --yes.\n\n"
        "Entries that are not valid roots are skipped, each with the reason, and the others are "
        "added atomically. Existing roots are not changed.",
    .example = "mrw import team.code-workspace",
    .options = OPTIONS(&option_yes, &option_dry_run, &option_json),
    .run = run_import,
};
