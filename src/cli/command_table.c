#include "cli/command_table.h"

extern const struct command command_add, command_remove, command_list, command_alias, command_move,
    command_access, command_path, command_reveal, command_protect, command_allow, command_cap,
    command_check, command_ps, command_kill, command_write, command_edit, command_help,
    command_agent, command_hook, command_confine, command_widen, command_context,
    command_instructions, command_route, command_tree, command_watch, command_import,
    command_export, command_doctor, command_parity, command_clean, command_daemon, command_relocate,
    command_forget;

#define GROUP(title, ...)                      \
    {                                          \
        title, (const struct command *const[]) \
        {                                      \
            __VA_ARGS__, nullptr               \
        }                                      \
    }

const struct command_group command_groups[] = {
    GROUP("Roots", &command_add, &command_remove, &command_list, &command_alias, &command_move,
          &command_access, &command_import, &command_export),
    GROUP("Confined commands and writes", &command_run, &command_agent, &command_ps, &command_kill,
          &command_check, &command_write, &command_edit),
    GROUP("Access rules", &command_protect, &command_allow, &command_cap),
    GROUP("Paths and browsing", &command_path, &command_reveal, &command_route, &command_tree),
    GROUP("Host integration", &command_context, &command_instructions, &command_watch,
          &command_confine, &command_widen, &command_hook),
    GROUP("Maintenance", &command_doctor, &command_parity, &command_clean, &command_relocate,
          &command_forget, &command_daemon, &command_help),
    {},
};

const struct command *get_command_by_index(size_t index)
{
    for (const struct command_group *group = command_groups; group->title; group++)
        for (const struct command *const *command = group->commands; *command; command++)
            if (index-- == 0)
                return *command;
    return nullptr;
}
