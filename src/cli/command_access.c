#include "cli/command_access.h"

#include <string.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "base/path.h"
#include "sandbox/process/write_probe.h"

constexpr int SYMLINKS_MAX = 40;

static void strip_last_component(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash)
        strcpy(path, ".");
    else
        slash[slash == path] = '\0';
}

/* Replaces `path`, which may be relative, with the file that a write would modify, or with the
 * directory in which it would create an entry. Returns false if there is neither. */
static bool find_existing_target(char path[PATH_MAX], struct stat *status)
{
    char target[PATH_MAX];

    for (int link_count = 0; stat(path, status) < 0;) {
        if (errno != ENOENT || strcmp(path, ".") == 0)
            return false;
        bool is_link = path_read_link(target, path) == 0;
        strip_last_component(path);
        if (is_link && (++link_count > SYMLINKS_MAX || path_join(path, path, target) < 0))
            return false;
    }
    return S_ISDIR(status->st_mode) || S_ISREG(status->st_mode);
}

/* `canonical` is the canonical form of `path`. */
static enum probe_result probe_path(const char *path, const char *canonical)
{
    char target[PATH_MAX], directory[PATH_MAX];
    struct stat status;

    if (path_copy(target, path) < 0 || !find_existing_target(target, &status) ||
        path_copy(directory, canonical) < 0)
        return PROBE_UNKNOWN;
    while ((stat(directory, &status) < 0 || !S_ISDIR(status.st_mode)) && path_strip_name(directory))
        continue;
    return probe_write_access(target, directory);
}

/* Sets `directory` to the outermost writable directory that contains canonical `path`. */
static void find_granted_directory(const char *path, char directory[PATH_MAX])
{
    char parent[PATH_MAX];

    path_copy(directory, path);
    for (path_copy(parent, path);
         path_strip_name(parent) && probe_path(parent, parent) == PROBE_ALLOWED;)
        path_copy(directory, parent);
}

static void explain_kernel_denial(const char *operand, const char *canonical, struct error *err)
{
    char cwd[PATH_MAX];

    if (probe_path(canonical, canonical) == PROBE_ALLOWED && getcwd(cwd, sizeof(cwd))) {
        fail(err, MRW_E_DENIED,
             "%s is writable, but not as %s: the current directory was entered before the grant",
             canonical, operand);
        hint(err, "use an absolute path, or enter the directory again: cd %s", QUOTED(cwd));
        err->rule = "stale-cwd";
    } else {
        fail(err, MRW_E_DENIED, "the workspace grants %s, but this command cannot write it",
             canonical);
        hint(err, "if the grant is newer than the command, restart the command; otherwise an outer "
                  "sandbox, an agent's protected settings or a read-only file system denies it");
        err->rule = RULE_NAME_COMMAND;
    }
}

const char *check_command_access(const struct policy *policy, const char *operand, const char *path,
                                 struct access_decision *decision, struct error *err)
{
    bool is_granted = fence_check(policy, path, decision, err) == 0;
    if (is_granted ? decision->rule == RULE_DEVICE : err->code != MRW_E_DENIED)
        return is_granted ? rule_get_name(decision->rule) : nullptr;

    enum probe_result result = probe_path(*operand == '~' ? path : operand, decision->path);
    if (is_granted && result == PROBE_DENIED) {
        explain_kernel_denial(operand, decision->path, err);
        return nullptr;
    }
    if (!is_granted && result == PROBE_ALLOWED) {
        find_granted_directory(decision->path, decision->rule_path);
        return RULE_NAME_COMMAND;
    }
    return is_granted ? rule_get_name(decision->rule) : nullptr;
}
