#include <string.h>

#include "cli/command.h"
#include "cli/table.h"
#include "config/path_info.h"
#include "protocol/record_json.h"

static const struct option_spec option_all = {"all", .help = "list every workspace with records"};
static const struct option_spec option_aliases = {"aliases", .help = "print only the aliases"};

static void add_row(struct table *table, const char *position, const char *path, const char *alias,
                    const char *access, const struct record_status *status)
{
    static const enum style styles[] = {STYLE_SUCCESS, STYLE_WARNING, STYLE_ERROR, STYLE_ERROR};

    table_add_cell(table, STYLE_DIM, "%s", position);
    table_add_cell(table, STYLE_BOLD, "%s", path);
    table_add_cell(table, STYLE_PLAIN, "%s", alias ?: "");
    table_add_cell(table, STYLE_PLAIN, "%s", access);
    table_add_cell(table, styles[status->state], "%s", state_get_name(status->state));
    table_end_row(table);
    if (status->git_dir)
        table_add_note(table, STYLE_DIM, "with its git directory %s", status->git_dir);
}

static void add_record_rows(struct table *table, const struct config *config,
                            const struct record_states *states, mrw_kind kind, size_t index,
                            const char *hint_primary)
{
    const struct record *record = &config->lists[kind].items[index];
    const struct record_status *status = &states->lists[kind][index];
    char position[24] = "";
    struct error cause;

    const char *access = record->socket && RECORD_KINDS[kind].accepts_socket
                             ? "socket allowance"
                             : RECORD_KINDS[kind].label;
    if (RECORD_KINDS[kind].has_attributes) {
        snprintf(position, sizeof(position), "%zu", index + 1);
        access = record->validation_error ? "-" : access_get_name(record->access);
    }
    add_row(table, position, record->path ?: record_get_path(record), record->alias, access,
            status);

    if (status->state != MRW_STATE_AVAILABLE) {
        record_status_explain(config, kind, index, status, &cause);
        insert_workspace_option(hint_primary, &cause);
        table_add_note(table, STYLE_PLAIN, "%s%s", RECORD_KINDS[kind].grants ? "not granted: " : "",
                       cause.message);
        table_add_note(table, STYLE_DIM, "%s", cause.hint);
    } else if (record->path && strcmp(record->path, record->recorded_path) != 0) {
        table_add_note(table, STYLE_DIM, "resolves to %s", record->recorded_path);
    }
}

static int print_listing(const struct config *config, const struct record_states *states,
                         const char *hint_primary, struct error *err)
{
    AUTO_TABLE struct table table = {};
    bool has_aliases = false;

    for (size_t i = 0; i < config->lists[MRW_KIND_ROOT].count; i++)
        has_aliases |= config->lists[MRW_KIND_ROOT].items[i].alias != nullptr;
    const char *headings[] = {"#", "PATH", has_aliases ? "ALIAS" : "", "ACCESS", "STATE"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_cell(&table, STYLE_DIM, "%s", headings[i]);
    table_end_row(&table);

    add_row(&table, "", config->primary, nullptr, "primary", &states->primary);
    if (states->primary.state != MRW_STATE_AVAILABLE)
        table_add_note(&table, STYLE_DIM,
                       "if the primary has moved, run in its new directory: mrw relocate %s",
                       QUOTED(config->primary));
    for (mrw_kind kind = 0; (int)kind < KIND_COUNT; kind++)
        for (size_t i = 0; i < config->lists[kind].count; i++)
            add_record_rows(&table, config, states, kind, i, hint_primary);
    for (size_t i = 0; i < config->foreign.count; i++) {
        const struct record *record = &config->foreign.items[i];
        if (!foreign_deny_restricts_workspace(config, record))
            continue;
        bool exists = is_canonical_directory(record->recorded_path);
        add_row(&table, "", record->recorded_path, nullptr,
                record->access == MRW_ACCESS_READ_ONLY ? "read-only" : "protected",
                &(struct record_status){.state = exists ? MRW_STATE_AVAILABLE : MRW_STATE_MISSING});
        table_add_note(&table, STYLE_DIM, "a record of the workspace %s", record->owner);
    }
    if (table_print(&table, err) < 0)
        return -1;

    for (size_t i = 0; i < config->cap_count; i++)
        printf("%s%s%s", i ? ", " : "\ncaps (the roots are read-only for these tools): ",
               ESCAPED(config->caps[i]), i + 1 == config->cap_count ? "\n" : "");
    if (config_is_empty(config))
        puts("\nNo additional roots yet. Add one with: mrw add DIR");
    return 0;
}

/* Appends the listing to the JSON array `listings`, or prints it if that is nullptr.
 * `hint_primary` is the -w value that the commands in its hints need, or nullptr. */
static int list_config(const struct config *config, const char *hint_primary, cJSON *listings,
                       struct error *err)
{
    AUTO_RECORD_STATES struct record_states states = {};

    if (config_read_states(config, &states, err) < 0)
        return -1;
    if (!listings)
        return print_listing(config, &states, hint_primary, err);
    return json_push(listings, listing_to_json(config, &states)) ? 0 : fail_memory(err);
}

/* `entry` is an element of the daemon's "workspaces" response. */
static int list_stored_workspace(struct client *client, const cJSON *entry, cJSON *listings,
                                 struct error *err)
{
    const cJSON *error = json_get(entry, "error");
    const char *primary = json_get_string(entry, "primary");

    if (error || !primary)
        return error_from_json(error, err);
    AUTO_CONFIG struct config *config = client_fetch_config(client, primary, nullptr, err);
    return config ? list_config(config, primary, listings, err) : -1;
}

/* If a workspace cannot be listed, prints the error, continues, and returns exit status 1. */
static int list_all_workspaces(cJSON *listings, struct error *err)
{
    AUTO_CLIENT struct client *client = client_new(nullptr, err);
    AUTO_JSON cJSON *result = client ? client_call(client, "workspaces", nullptr, err) : nullptr;
    int status = 0;

    if (!result)
        return -1;
    const cJSON *entries = json_get(result, "workspaces");
    const cJSON *first = entries ? entries->child : nullptr;
    for (const cJSON *entry = first; entry; entry = entry->next) {
        if (!listings && entry != first)
            putchar('\n');
        if (list_stored_workspace(client, entry, listings, err) < 0) {
            print_error(err);
            status = 1;
        }
    }
    if (!listings && !first)
        puts("No workspace has any records yet. In a project, add a root with: mrw add DIR");
    return status;
}

static int list_aliases(struct invocation *invocation, struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};

    if (invocation->json || option_get_value(invocation, &option_all))
        return fail(err, MRW_E_USAGE, "--aliases cannot be combined with --all or --json");
    if (invocation_get_policy(invocation, &ref, err) < 0)
        return -1;
    const struct record_list *roots = &ref.config->lists[MRW_KIND_ROOT];
    for (size_t i = 0; i < roots->count; i++)
        if (roots->items[i].alias)
            puts(ESCAPED(roots->items[i].alias));
    return 0;
}

static int run_list(struct invocation *invocation, struct error *err)
{
    AUTO_JSON cJSON *response = cJSON_CreateObject();
    AUTO_POLICY_REF struct policy_ref ref = {};

    if (option_get_value(invocation, &option_aliases))
        return list_aliases(invocation, err);
    cJSON *listings = invocation->json ? cJSON_AddArrayToObject(response, "workspaces") : nullptr;
    if (invocation->json && !listings)
        return fail_memory(err);
    if (option_get_value(invocation, &option_all)) {
        int status = list_all_workspaces(listings, err);
        return status >= 0 && listings && print_json(TAKE(response), err) < 0 ? -1 : status;
    }
    if (invocation_get_policy(invocation, &ref, err) < 0 ||
        list_config(ref.config, option_get_value(invocation, &option_workspace), listings, err) < 0)
        return -1;
    return listings ? print_json(cJSON_DetachItemFromArray(listings, 0), err) : 0;
}

const struct command command_list = {
    .name = "list",
    .summary = "list the roots and their states",
    .description = "Lists the primary, each root with its access and state, and then the protected "
                   "paths, allowances and caps. States are read from disk on each call. For a "
                   "missing, redirected or invalid record, it prints the cause and the fix.",
    .options = OPTIONS(&option_all, &option_aliases, &option_json),
    .run = run_list,
};
