/* The content of the command reference, independent of the markup language. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/string_buffer.h"
#include "cli/help.h"
#include "packaging/generate/generate.h"

struct definition {
    const char *term, *description;
};

static const struct definition exit_statuses[] = {
    {"0", "Success. For `check`, every path is writable."},
    {"1", "The operation was denied or failed."},
    {"2", "The command line is invalid."},
    {"125", "`run` or `agent` failed, and the command was not started."},
    {"126", "The command of `run` or `agent` is not executable."},
    {"127", "The command of `run` or `agent` was not found."},
    {},
};

static const struct definition variables[] = {
    {"MRW_WORKSPACE", "The primary, unless `-w` is specified. `run` sets it for its command."},
    {"MRW_CALLER", "The mode and tool of a command, which `run` sets for `check` and `kill`."},
    {"MRW_HOME", "The state directory. Each state directory has one daemon."},
    {"XDG_STATE_HOME", "If `MRW_HOME` is unset, the state directory is `$XDG_STATE_HOME/mrw`, by "
                       "default `~/.local/state/mrw`."},
    {"XDG_CACHE_HOME",
     "Each workspace's cache directory is in `$XDG_CACHE_HOME/mrw`, by default `~/.cache/mrw`."},
    {"XDG_CONFIG_HOME", "`agent` reads profiles from `$XDG_CONFIG_HOME/mrw/agents`, by default "
                        "`~/.config/mrw/agents`."},
    {"XDG_DATA_HOME",
     "`agent` stores each agent's state in `$XDG_DATA_HOME/mrw`, by default `~/.local/share/mrw`."},
    {"MRW_TIMEOUT_MS",
     "The timeout for a response from the daemon, in milliseconds. The default is 5000."},
    {"MRW_INTERCEPT",
     "With the value `off`, the native provider intercepts no system call of the command. A rename "
     "or link between two writable directories then fails with EXDEV."},
    {"MRW_IDLE_MS", "How long a native sandbox instance stays available after its last command, in "
                    "milliseconds. The default is 30000."},
    {"MRW_EXECUTABLE", "The absolute path of the mrw that is started as the daemon. By default it "
                       "is the running one or, in a host, the one installed with the library."},
    {"MRW_FENCE", "For tests. With the value `walk`, the fence opens paths one component at a "
                  "time, as on systems without `openat2`. It allows the same writes."},
    {"NO_COLOR", "A non-empty value disables colored output."},
    {},
};

static const struct definition files[] = {
    {"mrw.sock", "The daemon's socket."},
    {"mrw.lock", "The lock file that prevents a second daemon from starting."},
    {"workspaces/*.json", "The records of one workspace, named by the SHA-256 of its primary."},
    {},
};

static void print_definitions(const struct markup *markup, const char *term_heading,
                              const struct definition *definitions)
{
    markup->begin_list(term_heading, "Description");
    for (; definitions->term; definitions++)
        markup->print_item(definitions->term, definitions->description);
}

/* Formats into a buffer that is valid until the end of the enclosing block. */
#define FORMAT_LINE(...) format_line((char[1024]){}, 1024, __VA_ARGS__)

static PRINTF_LIKE(3, 4) char *format_line(char *out, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out, size, format, arguments);
    va_end(arguments);
    return out;
}

static int print_option(const struct markup *markup, const struct option_spec *option,
                        const char *short_form)
{
    AUTO_BUFFER struct string_buffer description = {};
    buffer_append(&description, option->help);
    for (const char *choice = option->choices; choice && *choice; choice += *choice == ' ') {
        int length = (int)strcspn(choice, " ");
        buffer_printf(&description, "%s`%.*s`%s", choice == option->choices ? " (one of " : ", ",
                      length, choice, choice[length] ? "" : ")");
        choice += length;
    }
    if (description.failed)
        return -1;
    markup->print_item(FORMAT_LINE("%s--%s%s%s", short_form, option->name,
                                   option->placeholder ? " " : "",
                                   option->placeholder ? option->placeholder : ""),
                       description.data);
    return 0;
}

static int print_synopsis(const struct markup *markup)
{
    markup->print_section("Synopsis");
    markup->print_code("mrw [-w DIR] COMMAND [OPTION...] [OPERAND...]\nmrw --version");
    markup->print_section("Description");
    markup->print_paragraphs(PROGRAM_DESCRIPTION);
    markup->print_paragraphs(
        "The primary is the directory that `-w` specifies, else `$MRW_WORKSPACE`, else the first "
        "directory from the current one upward that is a registered primary or has a `.git` entry, "
        "else the current directory. The search stops below the home directory and below sticky "
        "directories such as `/tmp`.\n\n"
        "A ROOT is a position (from 1), an alias, an id or a path, and must match exactly one "
        "root. Options may precede or follow the command. Every command accepts these:");
    markup->begin_list("Option", "Description");
    if (print_option(markup, &option_workspace, "-w, ") < 0)
        return -1;
    return print_option(markup, &option_help, "-h, ");
}

static void print_index(const struct markup *markup)
{
    markup->print_section("Commands");
    markup->begin_list("Command", "Summary");
    const struct command *command;
    for (size_t i = 0; (command = get_command_by_index(i)); i++)
        markup->print_link_item(command->name, command->summary);
}

static int print_command(const struct markup *markup, const struct command *command)
{
    markup->print_subsection(command->name);
    markup->print_code(FORMAT_LINE("mrw %s%s%s%s", command->name,
                                   command->options ? " [OPTION...]" : "",
                                   command->operands.usage ? " " : "",
                                   command->operands.usage ? command->operands.usage : ""));
    markup->print_paragraphs(command->description);
    if (command->options)
        markup->begin_list("Option", "Description");
    for (size_t i = 0; command->options && command->options[i]; i++)
        if (print_option(markup, command->options[i], "") < 0)
            return -1;
    if (command->example) {
        markup->print_paragraphs("For example:");
        markup->print_code(command->example);
    }
    return 0;
}

static void print_errors(const struct markup *markup)
{
    markup->print_section("Errors");
    markup->print_paragraphs(
        "An error is printed to stderr as `mrw: CODE: message`, followed by a hint. "
        "The library and the socket use the same codes.");
    markup->begin_list("Code", "Description");
    for (mrw_code code = MRW_OK + 1; error_code_get_summary(code); code++) {
        int status = error_code_get_exit_status(code);
        markup->print_item(
            error_code_get_name(code),
            status == 1 ? error_code_get_summary(code)
                        : FORMAT_LINE("%s (exit status %d)", error_code_get_summary(code), status));
    }
}

int print_reference(const struct markup *markup)
{
    markup->print_header();
    if (print_synopsis(markup) < 0)
        return -1;
    print_index(markup);
    for (const struct command_group *group = command_groups; group->title; group++) {
        markup->print_section(group->title);
        for (size_t i = 0; group->commands[i]; i++)
            if (print_command(markup, group->commands[i]) < 0)
                return -1;
    }
    markup->print_section("Exit status");
    markup->print_paragraphs(
        "Once `run` or `agent` has started its command, it exits with the status of that command.");
    print_definitions(markup, "Status", exit_statuses);
    print_errors(markup);
    markup->print_section("Environment");
    print_definitions(markup, "Variable", variables);
    markup->print_section("Files");
    markup->print_paragraphs(
        "These files are in the state directory. mrw stores nothing in a root.");
    print_definitions(markup, "File", files);
    markup->print_section("Completion");
    markup->print_paragraphs(
        "Tab completes commands, options and aliases in bash (with bash-completion), zsh and fish. "
        "With the Debian package, new shells load the completions automatically. If yours does "
        "not after another kind of installation, add the matching line to its startup file:");
    markup->print_code(
        "source PREFIX/share/bash-completion/completions/mrw      # bash\n"
        "fpath+=(PREFIX/share/zsh/site-functions)                 # zsh, before compinit\n"
        "source PREFIX/share/fish/vendor_completions.d/mrw.fish   # fish");
    markup->print_footer();
    return 0;
}
