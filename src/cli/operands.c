#include "cli/operands.h"

#include <string.h>

#include "base/path.h"
#include "base/utf8.h"
#include "config/mount_probe.h"
#include "config/record_lookup.h"
#include "config/record_status.h"

int expand_path_operand(char out[PATH_MAX], const char *operand, struct error *err)
{
    if (!*operand)
        return fail(err, MRW_E_USAGE, "the path is empty");
    if (path_expand_argument(out, operand) < 0)
        return fail_errno(err, "cannot make %.200s absolute", operand);
    return 0;
}

int collect_paths(const struct invocation *invocation, struct string_list *paths, struct error *err)
{
    char path[PATH_MAX];

    for (char **operand = invocation->operands; *operand; operand++) {
        if (expand_path_operand(path, *operand, err) < 0)
            return -1;
        strlist_add(paths, path);
    }
    return paths->arena.failed ? fail_memory(err) : 0;
}

const char *get_record_reference(char buffer[PATH_MAX], const char *operand)
{
    char absolute[PATH_MAX];

    if (strncmp(operand, "~/", 2) == 0)
        return path_expand_argument(buffer, operand) == 0 ? buffer : operand;

    /* A request cannot include a non-UTF-8 cwd, so a path that leaves one is resolved here. */
    bool leaves_non_utf8_cwd =
        strstr(operand, "..") && path_expand_argument(absolute, operand) == 0 &&
        !utf8_is_valid(absolute, strlen(absolute)) &&
        path_normalize_physical(buffer, absolute) == 0 && utf8_is_valid(buffer, strlen(buffer));
    return leaves_non_utf8_cwd ? buffer : operand;
}

int collect_references(const struct invocation *invocation, struct string_list *references,
                       struct error *err)
{
    char buffer[PATH_MAX];

    for (char **operand = invocation->operands; *operand; operand++)
        strlist_add(references, get_record_reference(buffer, *operand));
    return references->arena.failed ? fail_memory(err) : 0;
}

int find_root_index(const struct config *config, const char *operand, struct error *err)
{
    char buffer[PATH_MAX], cwd[PATH_MAX];

    return config_find_record(config, MRW_KIND_ROOT, get_record_reference(buffer, operand),
                              getcwd(cwd, sizeof(cwd)), err);
}

const struct record *find_available_root(struct invocation *invocation, struct policy_ref *ref,
                                         struct error *err)
{
    if (invocation_get_policy(invocation, ref, err) < 0)
        return nullptr;
    int index = find_root_index(ref->config, invocation->operands[0], err);
    if (index < 0)
        return nullptr;

    const struct record *root = &ref->config->lists[MRW_KIND_ROOT].items[index];
    if (!root->validation_error && probe_mounts((char *[]){(char *)root->path}, 1, err) < 0)
        return nullptr;
    char target[PATH_MAX];
    struct record_status status = {.state = record_read_state(root, target), .target = target};
    if (status.state == MRW_STATE_AVAILABLE)
        return root;
    record_status_explain(ref->config, MRW_KIND_ROOT, index, &status, err);
    return nullptr;
}

int resolve_browse_operand(struct invocation *invocation, const char *operand, char out[PATH_MAX],
                           struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};
    char absolute[PATH_MAX];

    if (invocation_get_policy(invocation, &ref, err) < 0 ||
        expand_path_operand(absolute, operand, err) < 0)
        return -1;
    if (!strchr(operand, '/')) {
        int index = config_find_record(ref.config, MRW_KIND_ROOT, operand, nullptr, err);
        if (index >= 0) {
            const struct record *root = &ref.config->lists[MRW_KIND_ROOT].items[index];
            if (!root->validation_error)
                return path_copy(out, root->recorded_path);
            record_status_explain(ref.config, MRW_KIND_ROOT, index,
                                  &(struct record_status){.state = MRW_STATE_INVALID}, err);
            return -1;
        }
        if (err->code != MRW_E_NOT_FOUND || access(absolute, F_OK) < 0)
            return -1;
    }
    /* ".." is resolved before the root is selected, so "../lib" can refer to another root. */
    if (path_normalize_physical(out, absolute) < 0)
        return fail_errno(err, "cannot resolve %s", operand);
    return 0;
}
