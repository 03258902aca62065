#include "config/record_status.h"

#include <string.h>

#include "base/escape.h"
#include "base/os.h"
#include "base/path.h"
#include "base/path_case.h"
#include "base/string_list.h"
#include "config/git.h"
#include "config/mount_probe.h"
#include "config/path_info.h"

mrw_state record_read_state(const struct record *record, char target[PATH_MAX])
{
    char resolved[PATH_MAX];
    struct stat status;

    if (record->validation_error)
        return MRW_STATE_INVALID;
    if (!record->socket && strcmp(record->path, record->recorded_path) == 0 &&
        is_canonical_directory(record->path))
        return MRW_STATE_AVAILABLE;

    if (path_resolve(resolved, record->path, true) < 0)
        return MRW_STATE_MISSING;
    if (strcmp(resolved, record->recorded_path) != 0 &&
        (path_normalize_case(resolved) < 0 || strcmp(resolved, record->recorded_path) != 0)) {
        /* A deleted symlink is `missing`; a dangling one with a new target is `redirected`. */
        if (lstat(record->path, &status) < 0)
            return MRW_STATE_MISSING;
        if (target)
            path_copy(target, resolved);
        return MRW_STATE_REDIRECTED;
    }
    bool exists = lstat(resolved, &status) == 0 &&
                  (record->socket ? S_ISSOCK(status.st_mode) : S_ISDIR(status.st_mode));
    return exists ? MRW_STATE_AVAILABLE : MRW_STATE_MISSING;
}

/* Fast path that cannot block. True if the path has no symlink and its .git is a directory or is
 * absent, which implies that the record is available and has no external git directory. */
static bool is_available_cached(const struct record *record)
{
    char git[PATH_MAX];

    if (record->validation_error || record->socket ||
        strcmp(record->path, record->recorded_path) != 0 ||
        path_join(git, record->path, ".git") < 0)
        return false;
    AUTO_CLOSE int fd = os_open_cached(git, OS_OPEN_DIRECTORY, false);
    if (fd < 0 && errno == ENOENT)
        fd = os_open_cached(record->path, OS_OPEN_DIRECTORY, false);
    return fd >= 0;
}

/* Returns the status that the fast path gives. If it is inconclusive, the state is `missing`, and
 * the paths that read_uncached_status() will access are appended to `uncached_paths`. */
static struct record_status read_cached_status(const struct record *record,
                                               struct string_list *uncached_paths)
{
    if (record->validation_error)
        return (struct record_status){.state = MRW_STATE_INVALID};
    if (is_available_cached(record))
        return (struct record_status){.state = MRW_STATE_AVAILABLE};

    strlist_add(uncached_paths, record->path);
    if (strcmp(record->path, record->recorded_path) != 0)
        strlist_add(uncached_paths, record->recorded_path);
    return (struct record_status){.state = MRW_STATE_MISSING};
}

/* Completes `status` if read_cached_status() was inconclusive. */
static int read_uncached_status(const struct config *config, mrw_kind kind,
                                const struct record *record, struct record_status *status,
                                struct arena *arena, struct error *err)
{
    char path[PATH_MAX];

    if (status->state != MRW_STATE_MISSING)
        return 0;
    status->state = record_read_state(record, path);
    if (status->state == MRW_STATE_REDIRECTED)
        status->target = arena_copy(arena, path);
    if (status->state != MRW_STATE_AVAILABLE || !RECORD_KINDS[kind].grants_git_directory ||
        record->access == MRW_ACCESS_READ_ONLY)
        return 0;
    int found = git_find_external_directory(config, record->recorded_path, path);
    if (found > 0)
        status->git_dir = arena_copy(arena, path);
    return found < 0 ? fail_errno(err, "cannot read the .git of %s", record->recorded_path) : 0;
}

int config_read_states(const struct config *config, struct record_states *states, struct error *err)
{
    const struct record primary = {.path = config->primary, .recorded_path = config->primary};
    AUTO_STRING_LIST struct string_list uncached_paths = {};
    struct arena *arena = &states->arena;

    for (int kind = 0; kind < KIND_COUNT; kind++)
        states->lists[kind] =
            arena_alloc(arena, config->lists[kind].count * sizeof(struct record_status));
    states->primary = read_cached_status(&primary, &uncached_paths);
    for (struct record_iterator it = {}; !arena->failed && config_next_record(config, &it);)
        states->lists[it.kind][it.index] = read_cached_status(it.record, &uncached_paths);
    if (arena->failed || uncached_paths.arena.failed)
        return fail_memory(err);

    if (probe_mounts(uncached_paths.items, uncached_paths.count, err) < 0 ||
        read_uncached_status(config, MRW_KIND_ROOT, &primary, &states->primary, arena, err) < 0)
        return -1;
    for (struct record_iterator it = {}; config_next_record(config, &it);)
        if (read_uncached_status(config, it.kind, it.record, &states->lists[it.kind][it.index],
                                 arena, err) < 0)
            return -1;
    return arena->failed ? fail_memory(err) : 0;
}

void record_states_clear(struct record_states *states)
{
    arena_clear(&states->arena);
    *states = (struct record_states){};
}

void record_status_explain(const struct config *config, mrw_kind kind, size_t index,
                           const struct record_status *status, struct error *err)
{
    const struct record *record = &config->lists[kind].items[index];
    const char *noun = kind_get_noun(kind), *remove_command = RECORD_KINDS[kind].remove_command;

    if (status->state == MRW_STATE_INVALID) {
        const char *path = record_get_path(record);
        fail(err, MRW_E_INVALID_FILE, "the record of %s %zu%s%s%s is invalid: %s", noun, index + 1,
             *path ? " (" : "", path, *path ? ")" : "", record->validation_error);
        hint(err, "remove the record, then add the directory again: %s %zu", remove_command,
             index + 1);
    } else if (status->state == MRW_STATE_REDIRECTED) {
        bool linked = strcmp(record->path, record->recorded_path) != 0;
        fail(err, MRW_E_REDIRECTED, "the %s %s now resolves to %s%s%s", noun, record->path,
             status->target, linked ? ", not to " : "", linked ? record->recorded_path : "");
        hint(err, "restore the directory, or accept the new target: %s --accept-redirect %s",
             RECORD_KINDS[kind].add_command, QUOTED(record->path));
    } else {
        fail(err, MRW_E_MISSING, "the %s %s is missing", noun, record->path);
        hint(err, "restore the directory, or remove its record: %s %s", remove_command,
             QUOTED(record->path));
    }
}
