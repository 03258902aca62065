/* A path is checked twice: lexically, so that a redirected root is rejected instead of followed,
 * and again after its symlinks are resolved. */
#include "context/browse/route.h"

#include <string.h>

#include "base/os.h"
#include "base/owned_result.h"
#include "base/path.h"
#include "config/record_lookup.h"
#include "context/browse/root_read.h"

/* Returns the length of `directory` if it contains `path`, else 0. */
static size_t get_prefix_length(const char *path, const char *directory)
{
    bool contains = directory && path_is_within(path, directory) && path_is_normalized(directory);
    return contains ? strlen(directory) : 0;
}

static void set_root(const struct config *config, const struct record *record,
                     struct resolved_path *target)
{
    target->record = record;
    target->root = record ? record_get_path(record) : config->primary;
}

/* Sets the root of `target` to the innermost one that lexically contains `path`, whether or not it
 * is granted. A valid record takes precedence over an invalid one. */
static bool find_root(const struct config *config, const char *path, struct resolved_path *target)
{
    const struct record_list *roots = &config->lists[MRW_KIND_ROOT];
    const struct record *valid = nullptr, *invalid = nullptr;
    size_t max_length = get_prefix_length(path, config->primary);
    for (size_t i = 0; i < roots->count; i++) {
        const struct record *record = &roots->items[i];
        size_t length = get_prefix_length(path, record->recorded_path);
        if (length == 0)
            length = get_prefix_length(path, record->path);
        if (length > 0 && record->validation_error) {
            invalid = record;
        } else if (length > max_length) {
            valid = record;
            max_length = length;
        }
    }
    set_root(config, max_length > 0 ? valid : invalid, target);
    return max_length > 0 || invalid;
}

int route_check_available(const struct config *config, const struct resolved_path *target,
                          struct error *err)
{
    if (!target->record) {
        AUTO_CLOSE int fd = os_open_nofollow(config->primary, OS_OPEN_DIRECTORY, 0);
        return fd < 0 ? fail_errno(err, "cannot open the primary %s", config->primary) : 0;
    }
    char redirect_path[PATH_MAX];
    struct record_status status = {.state = record_read_state(target->record, redirect_path)};
    if (status.state == MRW_STATE_AVAILABLE)
        return 0;
    status.target = status.state == MRW_STATE_REDIRECTED ? redirect_path : nullptr;
    size_t index = target->record - config->lists[MRW_KIND_ROOT].items;
    record_status_explain(config, MRW_KIND_ROOT, index, &status, err);
    return -1;
}

int route_check_listed(const struct config *config, const char *root, struct error *err)
{
    struct resolved_path target;
    if (find_root(config, root, &target) && strcmp(target.root, root) == 0 &&
        !(target.record && target.record->validation_error))
        return 0;
    return fail(err, MRW_E_NOT_FOUND, "%s is no longer a root of this workspace", root);
}

int route_resolve_path(const struct config *config, const char *path, struct resolved_path *target,
                       struct error *err)
{
    if (!path || !*path)
        return fail(err, MRW_E_USAGE, "the path is empty");
    char normalized[PATH_MAX];
    if (path_join(target->literal_path, config->primary, path) < 0 ||
        path_normalize(normalized, target->literal_path) < 0)
        return fail_errno(err, "cannot resolve %s", path);

    const char *lexical_root = find_root(config, normalized, target) ? target->root : nullptr;
    if (lexical_root && route_check_available(config, target, err) < 0)
        return -1;
    if (path_resolve(target->path, target->literal_path, true) < 0)
        return fail_errno(err, "cannot resolve %s", target->literal_path);
    if (find_root(config, target->path, target))
        return target->root == lexical_root ? 0 : route_check_available(config, target, err);

    fail(err, MRW_E_NOT_FOUND, "no root of this workspace contains %s", target->path);
    if (path[0] != '/')
        return hint(err, "a relative path starts at the primary, %s", config->primary);
    return hint(err, "see the roots with `mrw list`, or add one: mrw add DIRECTORY");
}

mrw_owner *route_get_owner(const struct config *config, const char *path, struct error *err)
{
    struct resolved_path target;
    if (route_resolve_path(config, path, &target, err) < 0)
        return nullptr;
    mrw_owner *owner = result_new(sizeof(*owner), err);
    if (!owner)
        return nullptr;
    struct arena *arena = result_get_arena(owner);
    owner->root = arena_copy(arena, target.root);
    owner->path = arena_copy(arena, target.path);
    if (target.record) {
        owner->id = arena_copy(arena, target.record->id);
        owner->alias = arena_copy(arena, target.record->alias);
    }
    return result_finish(owner, err);
}

int route_resolve_within(const struct config *config, const char *root, const char *path,
                         struct resolved_path *target, struct error *err)
{
    ENSURE_ERROR(err);
    if (!path || !*path)
        path = ".";
    if (root && strcmp(root, config->primary) != 0) {
        int index = config_find_record(config, MRW_KIND_ROOT, root, nullptr, err);
        if (index < 0)
            return -1;
        set_root(config, &config->lists[MRW_KIND_ROOT].items[index], target);
    } else if (root || path[0] != '/') {
        set_root(config, nullptr, target);
    } else if (!find_root(config, path, target)) {
        return route_resolve_path(config, path, target, err);
    }
    if (route_check_available(config, target, err) < 0)
        return -1;

    if (path_join(target->literal_path, target->root, path) == 0 &&
        resolve_in_root(target->path, target->root, target->literal_path) == 0)
        return 0;
    if (errno != EXDEV)
        return fail_errno(err, "cannot resolve %s", path);
    fail(err, MRW_E_DENIED, "%s resolves to a path outside the root %s", path, target->root);
    err->rule = "outside-root";
    return hint(err, "browsing is limited to one root; specify the root that contains the target");
}
