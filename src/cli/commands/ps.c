#include "cli/command.h"
#include "cli/table.h"

static const struct option_spec option_all = {"all",
                                              .help = "list the commands of every workspace"};

static cJSON *fetch_commands(struct invocation *invocation, bool all, struct error *err)
{
    if (!all) {
        mrw_workspace *workspace = invocation_get_workspace(invocation, err);
        return workspace ? workspace_call(workspace, "commands", cJSON_CreateObject(), err)
                         : nullptr;
    }
    AUTO_CLIENT struct client *client = client_new(nullptr, err);
    return client ? client_call(client, "commands.all", nullptr, err) : nullptr;
}

static int run_ps(struct invocation *invocation, struct error *err)
{
    static const struct {
        const char *title, *key;
    } columns[] = {{"PROVIDER", "provider"},
                   {"MODE", "mode"},
                   {"WORKSPACE", "workspace"},
                   {"COMMAND", "command"}};
    constexpr size_t WORKSPACE_COLUMN = 2;
    bool all = option_get_value(invocation, &option_all);
    AUTO_TABLE struct table table = {};

    AUTO_JSON cJSON *result = fetch_commands(invocation, all, err);
    if (!result || invocation->json)
        return result ? print_json(TAKE(result), err) : -1;
    const cJSON *commands = json_get(result, "commands");
    if (!commands || !commands->child) {
        puts("no command is running");
        return 0;
    }

    table_add_cell(&table, STYLE_BOLD, "PID");
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (all || i != WORKSPACE_COLUMN)
            table_add_cell(&table, STYLE_BOLD, "%s", columns[i].title);
    table_end_row(&table);
    for (const cJSON *command = commands->child; command; command = command->next) {
        table_add_cell(&table, STYLE_PLAIN, "%.0f", cJSON_GetNumberValue(json_get(command, "pid")));
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            if (all || i != WORKSPACE_COLUMN)
                table_add_cell(&table, STYLE_PLAIN, "%s",
                               json_get_string(command, columns[i].key) ?: "unknown");
        table_end_row(&table);
    }
    return table_print(&table, err);
}

const struct command command_ps = {
    .name = "ps",
    .summary = "list the running commands of the workspace",
    .description =
        "Lists the commands that mrw has started in this workspace, one row for each. After a "
        "command has exited, each process that it left running has a row. The provider none means "
        "that a command in danger-full-access mode needed no sandbox.\n\n"
        "A nested `mrw run` is part of the outer command. This command requires Linux.",
    .example = "mrw ps",
    .options = OPTIONS(&option_all, &option_json),
    .run = run_ps,
};
