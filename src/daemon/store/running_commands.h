/* A snapshot of the running commands: the processes whose tag names a launch record. A command is
 * represented by the process that mrw started or, once that has exited, by each process that it has
 * left behind. These functions may block, but access no workspace's file system. */
#pragma once

#include "daemon/store/launch_records.h"
#include "json/json.h"

struct command_process {
    struct process process;
    const struct stored_launch *launch;
    struct command_process *parent; /* nullptr if the parent is not in the snapshot */
    bool represents_command;
    bool is_selected; /* for the caller's use */
};

/* Empty when zero-initialized. */
struct running_commands {
    struct arena arena;
    struct launch_list launches;
    struct command_process *items; /* sorted by pid */
    size_t count;
};

#define AUTO_RUNNING_COMMANDS CLEANUP(running_commands_clear)
void running_commands_clear(struct running_commands *commands);

/* Sets `items` from `launches`, which the caller has loaded. Deletes the records that are unused.
 * On a platform that cannot list commands, fails with ENOTSUP in `err->sys`. */
int running_commands_scan(struct running_commands *commands, struct error *err);
/* Loads `launches`, and calls running_commands_scan(). */
int running_commands_read(struct running_commands *commands, struct error *err);
/* Returns nullptr if `pid` is not in the snapshot. */
struct command_process *running_commands_find(const struct running_commands *commands, pid_t pid);

bool command_is_in_workspace(const struct command_process *command, const struct config *config);
/* Whether `command` is a bwrap process, which waits for the command that it has started. */
bool command_is_runner(const struct command_process *command);
/* Returns {"pid","command","provider"}, or nullptr if allocation fails. The command is a shell line
 * of bounded length without control characters. A `pid` of 0 is encoded as null. */
[[nodiscard]] cJSON *process_to_json(pid_t pid, const char *provider);
