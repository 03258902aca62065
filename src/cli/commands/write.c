#include "cli/file_write.h"

static const struct option_spec option_parents = {
    "parents", .help = "create missing parent directories, except a root"};
static const struct option_spec option_create_only = {"create-only",
                                                      .help = "fail if the file exists"};

static int run_write(struct invocation *invocation, struct error *err)
{
    unsigned flags = (option_get_value(invocation, &option_parents) ? MRW_PARENTS : 0) |
                     (option_get_value(invocation, &option_create_only) ? MRW_CREATE_ONLY : 0);
    return change_file(invocation, flags, nullptr, nullptr, err);
}

const struct command command_write = {
    .name = "write",
    .operands = {"PATH", .min = 1, .max = 1, .kind = VALUE_FILE},
    .summary = "write stdin to a file, through the fence",
    .description =
        "Writes stdin to PATH if the policy allows it. The file keeps its owner, group, mode and "
        "ACL. It is replaced atomically, or written in place if a new file cannot have that "
        "metadata. Other hard links keep the old content, which a notice reports. A symlink is "
        "followed if its target is writable.",
    .example = "echo 1.2.0 | mrw write ../lib/VERSION",
    .options = OPTIONS(&option_parents, &option_create_only, &option_if_version, &option_mode,
                       &option_tool, &option_json),
    .run = run_write,
};
