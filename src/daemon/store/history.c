/* Updates of the grant history and the markers: see history.h. */
#include "daemon/store/history.h"

#include <string.h>

#include "config/git.h"
#include "config/grant_history.h"
#include "config/marker.h"
#include "config/mount_probe.h"
#include "config/path_info.h"
#include "config/record_status.h"

static const struct record *find_record(const struct config *config, mrw_kind kind,
                                        const char *path)
{
    for (size_t i = 0; i < config->lists[kind].count; i++)
        if (strcmp(record_get_path(&config->lists[kind].items[i]), path) == 0)
            return &config->lists[kind].items[i];
    return nullptr;
}

static size_t count_links(const struct config *config, const struct record_states *states,
                          const char *git_directory)
{
    size_t count = states->primary.git_dir && strcmp(states->primary.git_dir, git_directory) == 0;

    for (size_t i = 0; i < config->lists[MRW_KIND_ROOT].count; i++) {
        const char *other = states->lists[MRW_KIND_ROOT][i].git_dir;
        count += other && strcmp(other, git_directory) == 0;
    }
    return count;
}

/* Records the links that are granted in `before`. Where several share a git directory, one may
 * have been created with the write access of another, so none is recorded as trusted. */
static void add_existing_links(struct string_buffer *history, const struct config *before,
                               const struct record_states *states, const struct config *after)
{
    if (states->primary.git_dir && count_links(before, states, states->primary.git_dir) == 1)
        grant_history_add(history, ".", states->primary.git_dir);
    for (size_t i = 0; i < before->lists[MRW_KIND_ROOT].count; i++) {
        const char *path = record_get_path(&before->lists[MRW_KIND_ROOT].items[i]);
        const char *git_directory = states->lists[MRW_KIND_ROOT][i].git_dir;
        if (!git_directory)
            continue;
        const struct record *remaining = find_record(after, MRW_KIND_ROOT, path);
        if (count_links(before, states, git_directory) == 1)
            grant_history_add(history, path, git_directory);
        else if (!remaining || remaining->access == MRW_ACCESS_READ_ONLY)
            grant_history_add(history, git_directory, "");
    }
}

/* The git link of a root that was never writable to a sandbox is trusted. */
static void add_new_root(struct string_buffer *history, const struct config *config,
                         const char *path)
{
    char git_directory[PATH_MAX];

    grant_history_save_owner(&config->user_dirs, path, config->primary);
    if (probe_mounts((char *[]){(char *)path}, 1, nullptr) < 0)
        return;
    if (!grant_history_covers_path(history, path) && git_resolve_link(path, git_directory) > 0)
        grant_history_add(history, path, git_directory);
    marker_record_git_top_level(&config->user_dirs, path);
    marker_create(&config->user_dirs, path, MARKER_ROOT);
}

/* Adds the directories that `config` grants. Returns whether `before` lacks any of them. */
static bool add_grants(struct string_buffer *history, const struct config *config,
                       const struct config *before)
{
    bool has_new_grant = false;

    for (struct record_iterator it = {.granting_only = true}; config_next_record(config, &it);) {
        const char *path = record_get_path(it.record);
        bool is_new = !find_record(before, it.kind, path);
        if (is_new && RECORD_KINDS[it.kind].grants_git_directory)
            add_new_root(history, config, path);
        if (!grant_history_covers_path(history, path))
            grant_history_add(history, path, "");
        has_new_grant |= is_new;
    }
    return has_new_grant;
}

/* Whether `config` has each root and allowance of `subset`, with the same access. */
static bool contains_grants(const struct config *config, const struct config *subset)
{
    for (struct record_iterator it = {.granting_only = true}; config_next_record(subset, &it);) {
        const struct record *match = find_record(config, it.kind, record_get_path(it.record));
        if (!match || match->access != it.record->access)
            return false;
    }
    return true;
}

static void update_registered_marker(const struct config *config)
{
    if (probe_mounts((char *[]){(char *)config->primary}, 1, nullptr) < 0 ||
        !is_canonical_directory(config->primary))
        return;
    if (config_is_empty(config))
        marker_remove(&config->user_dirs, config->primary, MARKER_REGISTERED);
    else
        marker_create(&config->user_dirs, config->primary, MARKER_REGISTERED);
}

int history_record_edit(const struct config *before, const struct config *after, struct error *err)
{
    AUTO_RECORD_STATES struct record_states states = {};
    AUTO_BUFFER struct string_buffer history = {};

    if (config_is_empty(before) != config_is_empty(after))
        update_registered_marker(after);
    if (contains_grants(before, after) && contains_grants(after, before))
        return 0;
    int saved_errno =
        grant_history_load(&after->user_dirs, after->primary, &history) < 0 ? errno : 0;
    size_t loaded_length = history.length;
    if (config_read_states(before, &states, nullptr) == 0)
        add_existing_links(&history, before, &states, after);
    add_grants(&history, before, before);
    bool has_new_grant = add_grants(&history, after, before);
    if (saved_errno == 0 && (history.length > loaded_length || history.failed) &&
        grant_history_save(&after->user_dirs, after->primary, &history) < 0)
        saved_errno = errno;
    if (saved_errno == 0 || !has_new_grant)
        return 0;
    errno = saved_errno;
    fail_errno(err, "cannot store the grant history in %s", after->user_dirs.state_dir);
    error_set_code(err, MRW_E_STORAGE_UNAVAILABLE);
    return hint(err, "no record was changed; if the file system is full, free space and retry");
}
