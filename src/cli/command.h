/* Command descriptors, which drive parsing, --help, the manual page and the completions, and the
 * parsed command line that a command receives. command_table.c lists the commands. */
#pragma once

#include <limits.h>
#include <mrw/sandbox.h>

#include "lib/workspace.h"

/* The type of an operand or option value, which selects the shell completion. */
enum value_kind {
    VALUE_TEXT,
    VALUE_FILE,
    VALUE_DIRECTORY,
    VALUE_ROOT,
    VALUE_COMMAND,
};

struct option_spec {
    const char *name;        /* without the dashes */
    const char *placeholder; /* such as "MODE"; nullptr for a flag */
    const char *help;
    enum value_kind kind;
    const char *choices; /* space-separated; if set, the parser rejects other values */
    bool repeatable;
};

constexpr int UNLIMITED = INT_MAX;

struct operand_spec {
    const char *usage;    /* the text in the usage line, such as "PATH..." */
    int min, max;         /* bounds of the operand count */
    enum value_kind kind; /* with VALUE_COMMAND, option parsing stops at the first operand */
    const char *choices;  /* space-separated completion candidates, or nullptr */
};

struct invocation {
    const struct command *command;
    char **operands; /* null-terminated */
    int operand_count;
    struct parsed_option {
        const struct option_spec *spec;
        const char *value; /* "" for a flag */
    } *options;            /* in command-line order */
    int option_count;
    bool json;
    mrw_caller caller;        /* from --mode and --tool; the tool defaults to MRW_TOOL_USER */
    mrw_workspace *workspace; /* opened by invocation_get_workspace() */
};

struct command {
    const char *name;
    struct operand_spec operands;
    const char *summary;                      /* one line, starting in lower case */
    const char *description;                  /* unwrapped paragraphs, separated by "\n\n" */
    const char *example;                      /* shell command lines, or nullptr */
    const struct option_spec *const *options; /* from OPTIONS(), or nullptr */
    int failure_status; /* the exit status for all errors; if 0, the error code selects it */
    /* Returns the exit status, or -1 with `err` set for main() to print. */
    int (*run)(struct invocation *invocation, struct error *err);
};

#define OPTIONS(...) ((const struct option_spec *const[]){__VA_ARGS__, nullptr})

/* Options shared by several commands. Every command accepts the first two, also as -w and -h. */
extern const struct option_spec option_workspace, option_help, option_json, option_mode,
    option_tool, option_provider, option_no_network, option_require_full, option_any_tool;

/* Returns the option's value ("" for a flag), or nullptr if the option is absent. */
const char *option_get_value(const struct invocation *invocation, const struct option_spec *spec);
/* Parses an integer option of at least `minimum`. If it is absent, `value` is unchanged. */
int option_get_number(const struct invocation *invocation, const struct option_spec *spec,
                      size_t minimum, size_t *value, struct error *err);
/* Returns false unless `text` is a decimal integer without a sign. */
bool parse_number(const char *text, size_t *value);

/* Returns the value of -w, else that of $MRW_WORKSPACE, else nullptr. */
const char *invocation_get_named_primary(const struct invocation *invocation);
/* Returns the workspace, which the first call opens and main() closes. */
mrw_workspace *invocation_get_workspace(struct invocation *invocation, struct error *err);
/* Sets `ref` to that workspace's configuration and its policy for `invocation->caller`. */
int invocation_get_policy(struct invocation *invocation, struct policy_ref *ref, struct error *err);
/* Converts --provider, --no-network and --require-full to sandbox options. */
mrw_sandbox_options invocation_get_sandbox_options(const struct invocation *invocation);

/* Part of the hint format: a command for the user to copy starts with this text, as in
 * "to allow it: mrw add DIR". tests/cli/interface.sh checks that every hint conforms. */
#define HINT_COMMAND_PREFIX ": mrw "

/* Inserts "-w `primary`" into the hint's command, which would otherwise modify another workspace.
 * Does nothing if `primary` is nullptr or the command already has -w. */
void insert_workspace_option(const char *primary, struct error *err);
/* Calls insert_workspace_option() with the value of -w, if that workspace has been opened. */
void add_workspace_to_hint(const struct invocation *invocation, struct error *err);
