#include "cli/file_write.h"

static const struct option_spec option_old = {"old", "TEXT", .help = "the exact text to replace"};
static const struct option_spec option_new = {"new", "TEXT", .help = "the replacement text"};
static const struct option_spec option_all = {"all", .help = "replace every occurrence"};

static int run_edit(struct invocation *invocation, struct error *err)
{
    const char *old_text = option_get_value(invocation, &option_old);
    const char *new_text = option_get_value(invocation, &option_new);
    unsigned flags = option_get_value(invocation, &option_all) ? MRW_REPLACE_ALL : 0;

    if (old_text && new_text)
        return change_file(invocation, flags, old_text, new_text, err);
    fail(err, MRW_E_USAGE, "edit requires both --old and --new");
    return hint(err, "to delete the text, pass --new ''");
}

const struct command command_edit = {
    .name = "edit",
    .operands = {"PATH --old TEXT --new TEXT", .min = 1, .max = 1, .kind = VALUE_FILE},
    .summary = "replace text in a file, through the fence",
    .description = "Replaces the only occurrence of a text in PATH, if the policy allows it, and "
                   "saves the file as `mrw write` does. LF and CRLF match each other, and the file "
                   "keeps its line endings and its byte order mark.",
    .example = "mrw edit ../lib/VERSION --old 1.2.0 --new 1.3.0",
    .options = OPTIONS(&option_old, &option_new, &option_all, &option_if_version, &option_mode,
                       &option_tool, &option_json),
    .run = run_edit,
};
