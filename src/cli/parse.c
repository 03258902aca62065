#include "cli/parse.h"

#include <string.h>
#include <sys/param.h>

#include "base/escape.h"
#include "base/string_buffer.h"
#include "cli/command_table.h"

constexpr int NAME_LENGTH_MAX = 32;

/* Returns the Levenshtein distance, counting an adjacent transposition as one edit. */
static int get_edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int cost[NAME_LENGTH_MAX + 1][NAME_LENGTH_MAX + 1] = {};

    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                             cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

struct suggestion {
    const char *name;
    int distance;
};

/* Replaces `best` if `name` is similar to `input`, and more so than the current suggestion. */
static void update_suggestion(struct suggestion *best, const char *input, const char *name)
{
    size_t length = strcspn(input, "=");
    if (length == 0 || length > NAME_LENGTH_MAX)
        return;

    int distance = strncmp(input, name, length) == 0
                       ? 1
                       : get_edit_distance(input, length, name, strnlen(name, NAME_LENGTH_MAX));
    if (distance <= (length > 4 ? 2 : 1) && (!best->name || distance < best->distance))
        *best = (struct suggestion){name, distance};
}

const struct command *find_command(const char *name, struct error *err)
{
    /* Command names of other tools, and their equivalents in mrw. */
    static const char *const synonyms[][2] = {
        {"ls", "list"},
        {"status", "list"},
        {"rm", "remove"},
        {"delete", "remove"},
        {"mv", "move"},
        {"exec", "run"},
        {"open", "reveal"},
        {"init", "add"},
        {"version", "--version"},
        {"rename", "alias"},
        {"unprotect", "protect --remove"},
        {"disallow", "allow --remove"},
        {"uncap", "cap --remove"},
    };
    struct suggestion best = {};
    const struct command *command;

    for (size_t i = 0; (command = get_command_by_index(i)); i++)
        if (strcmp(command->name, name) == 0)
            return command;
    if (strcmp(command_supervise.name, name) == 0)
        return &command_supervise;
    if (strcmp(command_expand_cwd.name, name) == 0)
        return &command_expand_cwd;

    for (size_t i = 0; (command = get_command_by_index(i)); i++)
        update_suggestion(&best, name, command->name);
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (strcmp(name, synonyms[i][0]) == 0)
            best.name = synonyms[i][1];
    fail(err, MRW_E_USAGE, "'%s' is not a command", name);
    if (best.name)
        return hint_null(err, "did you mean `mrw %s`? To run a program confined: mrw run -- %s",
                         best.name, QUOTED(name));
    return hint_null(err,
                     "`mrw --help` lists the commands. To run a program confined: mrw run -- %s",
                     QUOTED(name));
}

static bool is_option(const char *argument)
{
    return argument[0] == '-' && argument[1] != '\0';
}

static bool matches_long_option(const char *argument, const struct option_spec *spec)
{
    size_t length = strlen(spec->name);
    return argument[1] == '-' && strncmp(argument + 2, spec->name, length) == 0 &&
           strchr("=", argument[2 + length]);
}

static const struct option_spec *find_option(const struct command *command, const char *argument)
{
    if (argument[1] == 'w' || matches_long_option(argument, &option_workspace))
        return &option_workspace;
    if (strcmp(argument, "-h") == 0 || matches_long_option(argument, &option_help))
        return &option_help;
    for (size_t i = 0; command && command->options && command->options[i]; i++)
        if (matches_long_option(argument, command->options[i]))
            return command->options[i];
    return nullptr;
}

/* Returns the VALUE of --name=VALUE or -wVALUE, or nullptr. */
static const char *get_attached_value(const char *argument)
{
    if (argument[1] != '-')
        return argument[2] ? argument + 2 : nullptr;
    const char *equals = strchr(argument, '=');
    return equals ? equals + 1 : nullptr;
}

/* For an option before the command name: uses the first command that defines the option. */
static bool takes_next_argument(const char *argument)
{
    const struct command *command;

    for (size_t i = 0; !get_attached_value(argument) && (command = get_command_by_index(i)); i++) {
        const struct option_spec *spec = find_option(command, argument);
        if (spec)
            return spec->placeholder;
    }
    return false;
}

static int set_help_hint(const struct command *command, struct error *err)
{
    return hint(err, "see: mrw %s%s--help", command ? command->name : "", command ? " " : "");
}

static bool is_choice(const char *choices, const char *value)
{
    for (size_t length; *(choices += strspn(choices, " ")); choices += length) {
        length = strcspn(choices, " ");
        if (strlen(value) == length && strncmp(choices, value, length) == 0)
            return true;
    }
    return false;
}

static int reject_option(const struct command *command, const char *argument, struct error *err)
{
    const char *name = argument + strspn(argument, "-");
    AUTO_BUFFER struct string_buffer valid_names = {};
    struct suggestion best = {};

    fail(err, MRW_E_USAGE, "%s has no option %s", command ? command->name : "mrw", argument);
    if (strcmp(name, "version") == 0 || (!command && strcmp(name, "v") == 0))
        return hint(err, "--version must be the only argument: mrw --version");
    if (strcmp(name, "ro") == 0 || strcmp(name, "readonly") == 0)
        name = "read-only";
    for (size_t i = 0; command && command->options && command->options[i]; i++) {
        const struct option_spec *spec = command->options[i];
        if (spec->choices && is_choice(spec->choices, name))
            return hint(err, "did you mean --%s %s?", spec->name, name);
        update_suggestion(&best, name, spec->name);
        buffer_printf(&valid_names, "%s--%s", i ? ", " : "", spec->name);
    }
    update_suggestion(&best, name, option_workspace.name);
    if (best.name)
        return hint(err, "did you mean --%s?", best.name);
    if (command && valid_names.data)
        return hint(err, "valid options: %s; see: mrw %s --help", valid_names.data, command->name);
    return set_help_hint(command, err);
}

/* Parses the option at argv[0]. Returns the number of arguments consumed, or -1. */
static int parse_option(char **argv, struct invocation *invocation, struct error *err)
{
    const struct option_spec *spec = find_option(invocation->command, argv[0]);
    if (!spec)
        return reject_option(invocation->command, argv[0], err);

    const char *attached = get_attached_value(argv[0]);
    const char *value = spec->placeholder ? (attached ?: argv[1]) : "";
    if (!value)
        fail(err, MRW_E_USAGE, "--%s requires a value: %s", spec->name, spec->placeholder);
    else if (attached && !spec->placeholder)
        fail(err, MRW_E_USAGE, "--%s takes no value", spec->name);
    else if (spec->placeholder && !spec->repeatable && option_get_value(invocation, spec))
        fail(err, MRW_E_USAGE, "--%s is specified more than once", spec->name);
    else if (spec->choices && !is_choice(spec->choices, value)) {
        fail(err, MRW_E_USAGE, "invalid value '%s' for --%s", value, spec->name);
        return hint(err, "use one of: %s", spec->choices);
    } else {
        invocation->options[invocation->option_count++] = (struct parsed_option){spec, value};
        return spec->placeholder && !attached ? 2 : 1;
    }
    return set_help_hint(invocation->command, err);
}

static int check_operand_count(const struct invocation *invocation, struct error *err)
{
    const struct command *command = invocation->command;
    const struct operand_spec *spec = &command->operands;

    if (invocation->operand_count < spec->min)
        fail(err, MRW_E_USAGE, "%s requires %s", command->name,
             spec->kind == VALUE_COMMAND ? "a command" : spec->usage);
    else if (invocation->operand_count > spec->max)
        fail(err, MRW_E_USAGE, "%s: unexpected operand '%s'", command->name,
             invocation->operands[spec->max]);
    else
        return 0;
    if (!command->example)
        return set_help_hint(command, err);
    return hint(err, "for example: %.*s", (int)strcspn(command->example, "\n"), command->example);
}

int parse_arguments(int argc, char **argv, struct invocation *invocation, struct error *err)
{
    int name_index = 1;
    while (name_index < argc && is_option(argv[name_index]))
        name_index += 1 + takes_next_argument(argv[name_index]);
    if (name_index < argc && !(invocation->command = find_command(argv[name_index], err)))
        return -1;

    const struct command *command = invocation->command;
    invocation->options = calloc(argc + 1, sizeof(*invocation->options));
    invocation->operands = calloc(argc + 1, sizeof(*invocation->operands));
    if (!invocation->options || !invocation->operands)
        return fail_memory(err);

    bool options_ended = false;
    for (int i = 1, consumed; i < argc; i += consumed) {
        consumed = 1;
        if (i == name_index)
            continue;
        if (options_ended || !is_option(argv[i])) {
            invocation->operands[invocation->operand_count++] = argv[i];
            options_ended |= command && command->operands.kind == VALUE_COMMAND;
        } else if (strcmp(argv[i], "--") == 0) {
            options_ended = true;
        } else if ((consumed = parse_option(argv + i, invocation, err)) < 0) {
            return -1;
        }
    }

    const char *mode = option_get_value(invocation, &option_mode);
    invocation->json = option_get_value(invocation, &option_json);
    if (!option_get_value(invocation, &option_any_tool))
        invocation->caller.tool = option_get_value(invocation, &option_tool) ?: MRW_TOOL_USER;
    if (mode && mode_parse(mode, &invocation->caller.mode, err) < 0)
        return -1;
    if (!command || option_get_value(invocation, &option_help))
        return 0;
    return check_operand_count(invocation, err);
}
