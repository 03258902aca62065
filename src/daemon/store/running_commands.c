/* Joins the process list with the launch records: see running_commands.h. */
#include "daemon/store/running_commands.h"

#include <string.h>

#include "base/escape.h"
#include "base/path.h"
#include "sandbox/process/launch_record.h"
#include "sandbox/providers/bwrap/bwrap.h"

constexpr int COMMAND_SIZE_MAX = 512;

void running_commands_clear(struct running_commands *commands)
{
    arena_clear(&commands->arena);
    *commands = (struct running_commands){};
}

static int compare_pids(const void *a, const void *b)
{
    const struct command_process *first = a, *second = b;
    return first->process.pid - second->process.pid;
}

struct command_process *running_commands_find(const struct running_commands *commands, pid_t pid)
{
    struct command_process key = {.process.pid = pid};
    return commands->count == 0
               ? nullptr
               : bsearch(&key, commands->items, commands->count, sizeof(key), compare_pids);
}

/* `other` may be nullptr. */
static bool is_same_launch(const struct command_process *command,
                           const struct command_process *other)
{
    return other && other->process.tag.launch_id == command->process.tag.launch_id;
}

int running_commands_scan(struct running_commands *commands, struct error *err)
{
    struct process_list processes = {};

    if (process_list_read(&processes, &commands->arena) < 0) {
        fail_errno(err, "cannot list the running commands");
        return errno == ENOTSUP ? hint(err, "mrw can list running commands only on Linux") : -1;
    }
    launch_records_delete_unused(&commands->launches, &processes);
    for (const struct process *process = processes.items, *end = process + processes.count;
         process < end; process++) {
        struct command_process command = {
            *process, .launch = launch_list_find(&commands->launches, process->tag)};
        if (command.launch)
            ARENA_APPEND(&commands->arena, commands->items, commands->count, command);
    }
    if (commands->arena.failed)
        return fail_memory(err);
    if (commands->count > 1)
        qsort(commands->items, commands->count, sizeof(*commands->items), compare_pids);

    for (size_t i = 0; i < commands->count; i++) {
        struct command_process *command = &commands->items[i];
        const struct command_process *leader =
            running_commands_find(commands, tag_get_leader(command->process.tag));
        command->parent = running_commands_find(commands, command->process.parent);
        command->represents_command = is_same_launch(command, leader)
                                          ? command == leader
                                          : !is_same_launch(command, command->parent);
    }
    return 0;
}

int running_commands_read(struct running_commands *commands, struct error *err)
{
    if (launch_records_load(&commands->launches, &commands->arena, err) < 0)
        return -1;
    return running_commands_scan(commands, err);
}

bool command_is_in_workspace(const struct command_process *command, const struct config *config)
{
    if (command->launch->primary)
        return strcmp(command->launch->primary, config->primary) == 0;
    return (command->process.tag.key & TAG_WORKSPACE_MASK) ==
           launch_record_hash_workspace(config->user_dirs.cache_dir ?: "");
}

static bool is_runner(const char *provider, const struct string_buffer *arguments)
{
    return strcmp(provider, provider_bwrap.name) == 0 && arguments->length > 0 &&
           arguments->data[0] == '/' && strcmp(path_get_name(arguments->data), "bwrap") == 0;
}

bool command_is_runner(const struct command_process *command)
{
    AUTO_BUFFER struct string_buffer arguments = {};
    return process_read_arguments(command->process.pid, &arguments) == 0 &&
           is_runner(command->launch->provider, &arguments);
}

/* Omits a runner and its options. Appends nothing if the process has exited. */
static void append_command_line(pid_t pid, const char *provider, struct string_buffer *line)
{
    AUTO_BUFFER struct string_buffer arguments = {};

    if (process_read_arguments(pid, &arguments) < 0)
        return;
    bool is_skipping = is_runner(provider, &arguments);
    /* A process that changes its title leaves NULs after it. */
    while (arguments.length > 0 && arguments.data[arguments.length - 1] == '\0')
        arguments.length--;
    for (size_t offset = 0; offset < arguments.length && line->length < COMMAND_SIZE_MAX;
         offset += strlen(arguments.data + offset) + 1) {
        const char *argument = arguments.data + offset;
        if (is_skipping)
            is_skipping = strcmp(argument, "--") != 0;
        else
            buffer_printf(line, "%s%s", line->length ? " " : "", QUOTED(argument));
    }
}

cJSON *process_to_json(pid_t pid, const char *provider)
{
    AUTO_JSON cJSON *object = cJSON_CreateObject();
    AUTO_BUFFER struct string_buffer line = {};
    char truncated[COMMAND_SIZE_MAX];

    buffer_append(&line, "");
    if (pid > 0)
        append_command_line(pid, provider, &line);
    bool ok =
        !line.failed &&
        json_put(object, "pid", pid > 0 ? cJSON_CreateNumber(pid) : cJSON_CreateNull()) &&
        json_put_string(object, "command", escape_text(truncated, sizeof(truncated), line.data)) &&
        json_put_string(object, "provider", provider);
    return ok ? TAKE(object) : nullptr;
}
