#include "cli/operands.h"
#include "cli/output.h"
#include "config/marker.h"
#include "config/path_info.h"
#include "protocol/protocol.h"

static int run_forget(struct invocation *invocation, struct error *err)
{
    static const enum marker_kind kinds[] = {MARKER_REGISTERED, MARKER_GIT_TOP_LEVEL};
    char path[PATH_MAX], state_directory[PATH_MAX];
    const struct user_dirs user_dirs = {.state_dir = state_directory};
    struct path_info directory;
    bool removed = false;

    if (expand_path_operand(path, invocation->operands[0], err) < 0 ||
        path_info_read_directory(path, &directory, err) < 0 ||
        state_dir_locate(state_directory, nullptr, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!marker_exists(&user_dirs, directory.canonical, kinds[i]))
            continue;
        if (marker_remove(&user_dirs, directory.canonical, kinds[i]) < 0) {
            fail_errno(err, "cannot remove a marker from %s", state_directory);
            if (!is_confinement_errno(err->sys))
                return -1;
            error_set_code(err, MRW_E_CONFINED);
            return hint(err, "run `mrw forget` outside the sandbox");
        }
        removed = true;
    }
    if (!removed) {
        fail(err, MRW_E_NOT_FOUND, "mrw has no marker for %s", directory.canonical);
        return hint(err, "specify the directory from the message that suggested `mrw forget`");
    }
    printf("forgot %s\n", ESCAPED(directory.canonical));
    return 0;
}

const struct command command_forget = {
    .name = "forget",
    .operands = {"DIR", .min = 1, .max = 1, .kind = VALUE_DIRECTORY},
    .summary = "delete the markers of a directory's former path and .git",
    .description =
        "mrw stores two markers for a directory, so that neither a rename nor a confined command "
        "can remove a restriction: the path at which it had records, and that it was the top level "
        "of a git repository. This command deletes both markers, and changes no record.\n\n"
        "Use it after merging a nested repository into its parent, or to use a renamed primary "
        "without its records.",
    .example = "mrw forget packages/core",
    .run = run_forget,
};
