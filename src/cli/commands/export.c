#include <string.h>

#include "base/atomic_file.h"
#include "cli/file_write.h"
#include "cli/operands.h"
#include "cli/table.h"
#include "context/codec/context_json.h"

static int print_export_report(const struct workspace_export *result, const char *path,
                               struct error *err)
{
    static const enum style styles[] = {
        [EXPORT_ADD] = STYLE_SUCCESS,
        [EXPORT_UPDATE] = STYLE_SUCCESS,
        [EXPORT_KEEP] = STYLE_DIM,
        [EXPORT_SKIP] = STYLE_WARNING,
    };
    AUTO_TABLE struct table table = {};
    bool has_kept_entry = false;

    for (size_t i = 0; i < result->difference_count; i++) {
        const struct export_difference *difference = &result->differences[i];
        has_kept_entry |= difference->action == EXPORT_KEEP;
        table_add_cell(&table, styles[difference->action], "%s",
                       get_export_action_name(difference->action));
        table_add_cell(&table, STYLE_PLAIN, "%s (%s)", difference->written, difference->detail);
        table_end_row(&table);
    }
    if (table_print(&table, err) < 0)
        return -1;
    if (has_kept_entry)
        puts("to remove, reorder or change a kept entry, edit the file");
    printf(result->changed ? "wrote %s\n" : "%s is unchanged\n", ESCAPED(path));
    return 0;
}

static int export_to_file(const struct invocation *invocation, const struct config *config,
                          struct error *err)
{
    char path[PATH_MAX], target[PATH_MAX];
    AUTO_WORKSPACE_EXPORT struct workspace_export result = {};

    if (expand_path_operand(path, invocation->operands[0], err) < 0 ||
        workspace_export_merge(&result, config, path, err) < 0)
        return -1;
    if (resolve_save_target(target, path) < 0)
        return fail_errno(err, "cannot write %s", path);
    int detached_link_count =
        result.changed ? save_file(target, result.text, strlen(result.text), SAVE_DURABLE) : 0;
    if (detached_link_count < 0)
        return fail_errno(err, "cannot write %s", path);

    print_detached_links(target, detached_link_count);
    if (!invocation->json)
        return print_export_report(&result, target, err);
    AUTO_JSON cJSON *json = export_to_json(&result);
    return print_json(json_put_path(json, "file", target) ? TAKE(json) : nullptr, err);
}

static int export_to_stdout(const struct config *config, struct error *err)
{
    char cwd[PATH_MAX];
    AUTO_WORKSPACE_EXPORT struct workspace_export result = {};

    if (!getcwd(cwd, sizeof(cwd)))
        return fail_errno(err, "cannot get the current directory");
    if (workspace_export_create(&result, config, cwd, err) < 0)
        return -1;
    fputs(result.text, stdout);
    return 0;
}

static int run_export(struct invocation *invocation, struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};

    if (invocation_get_policy(invocation, &ref, err) < 0)
        return -1;
    const struct record_list *roots = &ref.config->lists[MRW_KIND_ROOT];
    for (size_t i = 0; i < roots->count; i++)
        if (roots->items[i].validation_error)
            print_notice("root %zu is omitted: %s", i + 1, roots->items[i].validation_error);
    return invocation->operands[0] ? export_to_file(invocation, ref.config, err)
                                   : export_to_stdout(ref.config, err);
}

const struct command command_export = {
    .name = "export",
    .operands = {"[FILE]", .max = 1, .kind = VALUE_FILE},
    .summary = "write the roots to a workspace file",
    .description =
        "Writes the roots with their aliases, order and access, as paths relative to FILE. The "
        "extension selects the format: .dsh-workspace.json (mrw) or .code-workspace (VS Code).\n\n"
        "If FILE exists, this appends the missing roots, updates aliases and access, and lists "
        "each difference. It never removes or reorders an entry, and never removes a name or a "
        "read-only setting.\n\n"
        "Without FILE, this prints the mrw format, with paths relative to the current directory.",
    .example = "mrw export team.dsh-workspace.json",
    .options = OPTIONS(&option_json),
    .run = run_export,
};
