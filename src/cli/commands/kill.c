#include "cli/command.h"
#include "cli/output.h"
#include "lib/registry.h"
#include "sandbox/environment.h"

static const struct option_spec option_all = {
    "all", .help = "signal every command of the workspace, except the calling one"};
static const struct option_spec option_signal = {
    "signal", "SIGNAL", .help = "a signal name, such as KILL, or number; TERM by default"};

static int put_targets(struct invocation *invocation, bool all, cJSON *params, struct error *err)
{
    if (all == (invocation->operand_count > 0)) {
        fail(err, MRW_E_USAGE, "kill: specify either a PID or --all");
        return hint(err, "list the running commands with: mrw ps");
    }
    if (all) {
        mrw_workspace *workspace = invocation_get_workspace(invocation, err);
        if (!workspace)
            return -1;
        return json_put_string(params, "primary", mrw_workspace_primary(workspace))
                   ? 0
                   : fail_memory(err);
    }

    cJSON *pids = cJSON_AddArrayToObject(params, "pids");
    for (char **operand = invocation->operands; *operand; operand++) {
        size_t pid;
        if (!parse_number(*operand, &pid)) {
            fail(err, MRW_E_USAGE, "'%s' is not a process id", *operand);
            return hint(err, "list the running commands with: mrw ps");
        }
        if (!json_push(pids, cJSON_CreateNumber((double)pid)))
            return fail_memory(err);
    }
    return 0;
}

/* Without the proof of write, the daemon restricts the request by the caller's own grants. */
static cJSON *send_request(const char *method, cJSON *params, struct error *err)
{
    mrw_caller caller;

    AUTO_CLIENT struct client *client = client_new(nullptr, err);
    cJSON *result = client ? client_call(client, method, params, err) : nullptr;
    if (result || !client || err->code != MRW_E_CONFINED)
        return result;
    bool ok = json_put_bool(params, "confined", true) &&
              (!environment_read_caller(&caller) ||
               (json_put_string(params, "mode", mode_get_name(caller.mode)) &&
                json_put_string(params, "tool", caller.tool)));
    return ok ? client_call(client, method, params, err) : fail_memory_null(err);
}

static int run_kill(struct invocation *invocation, struct error *err)
{
    bool all = option_get_value(invocation, &option_all);
    AUTO_JSON cJSON *params = cJSON_CreateObject();

    if (!json_put_string(params, "signal", option_get_value(invocation, &option_signal)))
        return fail_memory(err);
    if (put_targets(invocation, all, params, err) < 0)
        return -1;
    AUTO_JSON cJSON *result = send_request(all ? "kill.all" : "kill", params, err);
    if (!result || invocation->json)
        return result ? print_json(TAKE(result), err) : -1;

    const cJSON *signaled = json_get(result, "signaled"), *command;
    cJSON_ArrayForEach(command, signaled)
        printf("signaled %.0f: %s\n", cJSON_GetNumberValue(json_get(command, "pid")),
               ESCAPED(json_get_string_or_empty(command, "command")));
    if (cJSON_GetArraySize(signaled) == 0)
        puts("no command was signaled");
    cJSON_ArrayForEach(command, json_get(result, "exited"))
        print_notice("skipped %.0f, which is not running", cJSON_GetNumberValue(command));
    cJSON_ArrayForEach(command, json_get(result, "skipped"))
        print_notice("skipped %.0f, which has grants that this command lacks: %s",
                     cJSON_GetNumberValue(json_get(command, "pid")),
                     json_get_string_or_empty(command, "command"));
    return 0;
}

const struct command command_kill = {
    .name = "kill",
    .operands = {"[PID...]", .min = 0, .max = UNLIMITED},
    .summary = "send a signal to running commands",
    .description =
        "Signals each PID and its descendants. For a PID that mrw started, that includes every "
        "process of the command, even one that has detached. A PID that has exited is skipped, "
        "unless all have. If any other PID is not part of a running "
        "command, no signal is sent. It does not wait for the processes to exit.\n\n"
        "From inside a sandbox, it reaches only the calling command, and the commands of the same "
        "workspace that have no wider grants. This command requires Linux.",
    .example = "mrw kill 4242\nmrw kill --all --signal KILL",
    .options = OPTIONS(&option_all, &option_signal, &option_json),
    .run = run_kill,
};
