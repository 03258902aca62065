/* A confined caller may signal its own command, and the commands of its workspace whose grants are
 * a subset of its own. */
#include "daemon/methods/commands.h"

#include <signal.h>
#include <string.h>
#include <strings.h>

#include "daemon/methods/params.h"
#include "daemon/store/foreign_denies.h"
#include "daemon/store/running_commands.h"
#include "daemon/store/store.h"
#include "policy/grants.h"

/* A command can fork between the scan and the signal, so SIGKILL is repeated. */
constexpr int KILL_PASSES_MAX = 16;

static cJSON *encode_command(const struct command_process *command)
{
    const struct stored_launch *launch = command->launch;
    AUTO_JSON cJSON *object = process_to_json(command->process.pid, launch->provider);

    bool ok = json_put_string(object, "mode", mode_get_name(launch->caller.mode)) &&
              json_put_string(object, "workspace", launch->primary);
    return ok ? TAKE(object) : nullptr;
}

/* Lists the commands of all workspaces if `config` is nullptr. */
static cJSON *list_commands(const struct config *config, const cJSON *, struct error *err)
{
    AUTO_RUNNING_COMMANDS struct running_commands commands = {};
    AUTO_JSON cJSON *result = cJSON_CreateObject();
    cJSON *array = cJSON_AddArrayToObject(result, "commands");

    if (running_commands_read(&commands, err) < 0)
        return nullptr;
    for (size_t i = 0; array && i < commands.count; i++) {
        const struct command_process *command = &commands.items[i];
        if (command->represents_command && (!config || command_is_in_workspace(command, config)) &&
            !json_push(array, encode_command(command)))
            return fail_memory_null(err);
    }
    return array ? TAKE(result) : fail_memory_null(err);
}

/* Returns the number of the parameter "signal", or -1. */
static int parse_signal(const cJSON *params, struct error *err)
{
    static const struct {
        const char *name;
        int number;
    } signals[] = {{"HUP", SIGHUP},   {"INT", SIGINT},   {"QUIT", SIGQUIT}, {"ABRT", SIGABRT},
                   {"KILL", SIGKILL}, {"USR1", SIGUSR1}, {"USR2", SIGUSR2}, {"TERM", SIGTERM},
                   {"CONT", SIGCONT}, {"STOP", SIGSTOP}, {"TSTP", SIGTSTP}};
    const char *text = "TERM";
    char *end;

    if (params_read_string(params, "signal", &text, err) < 0)
        return -1;
    long number = strtol(text, &end, 10);
    if (!*end && number > 0 && number < NSIG)
        return (int)number;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (strcasecmp(text + (strncasecmp(text, "SIG", 3) ? 0 : 3), signals[i].name) == 0)
            return signals[i].number;
    fail(err, MRW_E_USAGE, "'%s' is not a signal", text);
    return hint(err, "specify a signal number, or one of HUP, INT, QUIT, ABRT, KILL, USR1, USR2, "
                     "TERM, CONT, STOP and TSTP");
}

static void append_paths(struct path_list *paths, const struct grant_list *grants,
                         struct arena *arena)
{
    for (size_t i = 0; i < grants->count; i++)
        ARENA_APPEND(arena, paths->items, paths->count, arena_copy(arena, grants->items[i].path));
}

/* Adds the current grants of its caller to `launch`, a copy whose lists are replaced. */
static int add_current_grants(struct stored_launch *launch, struct arena *arena, struct error *err)
{
    AUTO_STORE_ENTRY struct store_entry entry = {};
    if (store_load(launch->primary, &entry, err) < 0 ||
        foreign_denies_apply(entry.config, &(uint64_t){}, err) < 0)
        return -1;
    AUTO_POLICY struct policy *policy = policy_new(entry.config, &launch->caller, err);
    AUTO_GRANTS struct grants grants = {};
    if (!policy || grants_compute(policy, &grants, err) < 0)
        return -1;

    struct path_list allows = {}, denies = {};
    for (size_t i = 0; i < launch->allows.count; i++)
        ARENA_APPEND(arena, allows.items, allows.count, launch->allows.items[i]);
    for (size_t i = 0; i < launch->denies.count; i++)
        ARENA_APPEND(arena, denies.items, denies.count, launch->denies.items[i]);
    append_paths(&allows, &grants.allows, arena);
    append_paths(&denies, &grants.denies, arena);
    launch->allows = allows;
    launch->denies = denies;
    return arena->failed ? fail_memory(err) : 0;
}

static bool has_subset_of_grants(const struct stored_launch *target,
                                 const struct stored_launch *caller)
{
    for (size_t i = 0; i < target->allows.count; i++)
        if (!launch_allows_write(caller, target->allows.items[i]))
            return false;
    for (size_t i = 0; i < caller->denies.count; i++)
        if (launch_allows_write(target, caller->denies.items[i]))
            return false;
    for (size_t i = 0; i < target->sockets.count; i++)
        if (!path_list_covers(&caller->sockets, target->sockets.items[i]))
            return false;
    return target->has_no_network || !caller->has_no_network;
}

struct kill_request {
    struct running_commands commands;
    const struct command_process *peer; /* the calling process, if it is part of a command */
    bool is_confined;
    /* If `is_confined`: the grants of the peer's command, and those of the nested run in it. */
    struct stored_launch limits[2];
    size_t limit_count;
    cJSON *signaled, *skipped, *exited; /* borrowed */
};

static void kill_request_clear(struct kill_request *request)
{
    running_commands_clear(&request->commands);
}

static int read_limits(struct kill_request *request, const cJSON *params, struct error *err)
{
    struct arena *arena = &request->commands.arena;
    const char *mode = nullptr;

    if (!request->peer || !request->peer->launch->primary) {
        fail(err, MRW_E_CONFINED, "the grants of the calling command are unknown");
        return hint(err, "run the mrw command in a terminal outside the sandbox");
    }
    struct stored_launch *outer = &request->limits[request->limit_count++];
    *outer = *request->peer->launch;
    struct stored_launch nested = {.primary = outer->primary, .sockets = outer->sockets};
    if ((outer->is_live && add_current_grants(outer, arena, err) < 0) ||
        params_read_string(params, "mode", &mode, err) < 0 ||
        params_read_string(params, "tool", &nested.caller.tool, err) < 0 ||
        (mode && mode_parse(mode, &nested.caller.mode, err) < 0))
        return -1;

    /* A nested run has the record of the outer command, so it reports its own caller. */
    const char *tool = nested.caller.tool, *outer_tool = outer->caller.tool;
    if (!mode || (nested.caller.mode == outer->caller.mode &&
                  (tool && outer_tool ? strcmp(tool, outer_tool) == 0 : tool == outer_tool)))
        return 0;
    request->limits[request->limit_count] = nested;
    return add_current_grants(&request->limits[request->limit_count++], arena, err);
}

static bool is_peer_command(const struct kill_request *request,
                            const struct command_process *command)
{
    return request->peer && request->peer->process.tag.launch_id == command->process.tag.launch_id;
}

/* Fails with `confined` if the caller may not signal `command`. */
static int check_permission(const struct kill_request *request,
                            const struct command_process *command, struct error *err)
{
    AUTO_ARENA struct arena arena = {};
    struct stored_launch target = *command->launch;

    if (!request->is_confined || is_peer_command(request, command))
        return 0;
    bool is_same_workspace =
        target.primary && strcmp(target.primary, request->limits->primary) == 0;
    if (is_same_workspace && target.is_live && add_current_grants(&target, &arena, err) < 0)
        return -1;
    bool is_allowed = is_same_workspace;
    for (size_t i = 0; i < request->limit_count; i++)
        is_allowed = is_allowed && has_subset_of_grants(&target, &request->limits[i]);
    if (is_allowed)
        return 0;
    fail(err, MRW_E_CONFINED, "a confined command cannot signal process %d, which %s",
         command->process.pid,
         is_same_workspace ? "has wider grants" : "is not a command of the same workspace");
    return hint(err, "run the mrw command in a terminal outside the sandbox");
}

static int select_command(struct kill_request *request, struct command_process *command,
                          struct error *err)
{
    if (!command->is_selected && !json_push(request->signaled, encode_command(command)))
        return fail_memory(err);
    command->is_selected = true;
    return 0;
}

static int fail_not_found(int64_t pid, struct error *err)
{
    fail(err, MRW_E_NOT_FOUND, "process %lld is not a running command of mrw", (long long)pid);
    return hint(err, "no signal was sent; list the running commands with: mrw ps");
}

/* A process can exit after it was listed, so that is an error only if all of them have. */
static int select_pids(struct kill_request *request, const cJSON *params, struct error *err)
{
    const cJSON *pids = params_get_array(params, "pids", err);
    if (!pids)
        return -1;
    for (const cJSON *item = pids->child; item; item = item->next) {
        int64_t pid;
        if (!json_get_integer(item, &pid))
            return fail(err, MRW_E_USAGE, "the parameter \"pids\" must be an array of integers");
        if (pid <= 0 || pid > INT_MAX)
            return fail_not_found(pid, err);
        struct command_process *command = running_commands_find(&request->commands, (pid_t)pid);
        if (!command && !process_has_exited((pid_t)pid))
            return fail_not_found(pid, err);
        if (!command && !json_push(request->exited, cJSON_CreateNumber((double)pid)))
            return fail_memory(err);
        if (command && (check_permission(request, command, err) < 0 ||
                        select_command(request, command, err) < 0))
            return -1;
    }
    const cJSON *exited = request->exited->child;
    return exited && !request->signaled->child ? fail_not_found(exited->valueint, err) : 0;
}

static int select_workspace(struct kill_request *request, const struct config *config,
                            struct error *err)
{
    for (size_t i = 0; i < request->commands.count; i++) {
        struct command_process *command = &request->commands.items[i];
        if (!command->represents_command || !command_is_in_workspace(command, config) ||
            is_peer_command(request, command))
            continue;
        if (check_permission(request, command, err) == 0) {
            if (select_command(request, command, err) < 0)
                return -1;
        } else if (err->code != MRW_E_CONFINED) {
            return -1;
        } else if (!json_push(request->skipped, encode_command(command))) {
            return fail_memory(err);
        }
    }
    return 0;
}

/* Whether the process that started the launch of `command` is selected in `selection`. */
static bool is_leader_selected(const struct running_commands *selection,
                               const struct command_process *command)
{
    const struct command_process *leader =
        running_commands_find(selection, tag_get_leader(command->process.tag));
    return leader && leader->is_selected &&
           leader->process.tag.launch_id == command->process.tag.launch_id;
}

/* bwrap would kill its child when it is terminated, before the child has handled the signal. */
static bool is_waiting_runner(const struct running_commands *commands,
                              const struct command_process *command)
{
    for (size_t i = 0; i < commands->count; i++)
        if (commands->items[i].parent == command)
            return command_is_runner(command);
    return false;
}

static int send_signal(const struct running_commands *commands,
                       const struct command_process *command, int number, struct error *err)
{
    if (number != SIGKILL && is_waiting_runner(commands, command))
        return 0;
    if (process_send_signal(&command->process, number) < 0 && errno != ESRCH)
        return fail_errno(err, "cannot signal process %d", command->process.pid);
    /* As in a shell: a stopped process would not act on these signals. */
    if (number == SIGTERM || number == SIGHUP)
        process_send_signal(&command->process, SIGCONT);
    return 0;
}

/* Signals the selected processes, the other processes of their launches, and the descendants of
 * both. A parent comes first, so that a shell does not go on to its next command. */
static int signal_selection(struct running_commands *commands, int number, struct error *err)
{
    AUTO_FREE bool *is_signaled = calloc(commands->count + 1, sizeof(bool));
    int result = 0;

    if (!is_signaled)
        return fail_memory(err);
    for (bool has_progressed = true; has_progressed;) {
        has_progressed = false;
        for (size_t i = 0; i < commands->count; i++) {
            struct command_process *command = &commands->items[i], *parent = command->parent;
            bool is_parent_selected = parent && parent->is_selected;
            command->is_selected |= is_parent_selected || is_leader_selected(commands, command);
            if (!command->is_selected || is_signaled[i] ||
                (is_parent_selected && !is_signaled[parent - commands->items]))
                continue;
            has_progressed = is_signaled[i] = true;
            if (send_signal(commands, command, number, err) < 0)
                result = -1;
        }
    }
    return result;
}

/* Kills the processes that the selected launches have started since `selection` was read. */
static int kill_new_processes(const struct running_commands *selection, struct error *err)
{
    bool has_new_process = true;

    for (int pass = 0; has_new_process && pass < KILL_PASSES_MAX; pass++) {
        AUTO_RUNNING_COMMANDS struct running_commands current = {};
        if (running_commands_read(&current, err) < 0)
            return -1;
        has_new_process = false;
        for (size_t i = 0; i < current.count; i++) {
            struct command_process *command = &current.items[i];
            command->is_selected = is_leader_selected(selection, command) &&
                                   !running_commands_find(selection, command->process.pid);
            has_new_process |= command->is_selected;
        }
        if (signal_selection(&current, SIGKILL, err) < 0)
            return -1;
    }
    return 0;
}

/* Signals the commands of `config`, or if that is nullptr the processes in the parameter "pids". */
static cJSON *kill_commands(const struct config *config, const cJSON *params, struct error *err)
{
    AUTO_JSON cJSON *result = cJSON_CreateObject();
    CLEANUP(kill_request_clear)
    struct kill_request request = {
        .signaled = cJSON_AddArrayToObject(result, "signaled"),
        .skipped = cJSON_AddArrayToObject(result, "skipped"),
        .exited = cJSON_AddArrayToObject(result, "exited"),
    };
    long peer_pid = 0;

    if (!request.signaled || !request.skipped || !request.exited)
        return fail_memory_null(err);
    int number = parse_signal(params, err);
    if (number < 0 || params_read_bool(params, "confined", &request.is_confined, err) < 0 ||
        params_read_integer(params, PEER_PID_KEY, &peer_pid, err) < 0 ||
        running_commands_read(&request.commands, err) < 0)
        return nullptr;
    request.peer = running_commands_find(&request.commands, (pid_t)peer_pid);
    if ((request.is_confined && read_limits(&request, params, err) < 0) ||
        (config ? select_workspace(&request, config, err) : select_pids(&request, params, err)) <
            0 ||
        signal_selection(&request.commands, number, err) < 0 ||
        (number == SIGKILL && kill_new_processes(&request.commands, err) < 0))
        return nullptr;
    return TAKE(result);
}

const struct method command_methods[] = {
    {"commands", "", .run = list_commands},
    {"commands.all", "", METHOD_GLOBAL, .run = list_commands},
    {"kill", "pids signal confined mode tool", METHOD_GLOBAL | METHOD_PEER, .run = kill_commands},
    {"kill.all", "signal confined mode tool", METHOD_PEER, .run = kill_commands},
    {},
};
