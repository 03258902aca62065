/* Creates an agent's state directory, and copies or links the user's settings into it. */
#include "hosts/agent/state_directory.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/atomic_file.h"
#include "base/directory.h"
#include "base/file.h"
#include "base/os.h"
#include "base/path.h"
#include "fence/write.h"

/* Gets the directory that contains the state of all agents of one workspace. Symlinks are resolved
 * only up to the data directory: a confined command could create one below it to move the grant. */
static int get_workspace_state_path(char out[PATH_MAX], const struct config *config)
{
    char data[PATH_MAX];
    if (path_get_xdg_directory(data, "XDG_DATA_HOME", ".local/share") < 0 ||
        path_resolve(out, data, false) < 0 || path_join(out, out, "agents") < 0)
        return -1;
    return path_join(out, out, path_get_name(config->user_dirs.cache_dir));
}

int agent_state_relocate(const struct config *from, const struct config *to, struct error *err)
{
    char source[PATH_MAX], destination[PATH_MAX];
    if (!from->user_dirs.cache_dir || !to->user_dirs.cache_dir)
        return 0;
    if (get_workspace_state_path(source, from) < 0 || get_workspace_state_path(destination, to) < 0)
        return fail_errno(err, "cannot locate the agent state of %s", from->primary);
    if (rename(source, destination) == 0)
        return 1;
    if (errno == ENOENT)
        return 0;
    fail_errno(err, "the records were moved, but the agent state %s cannot be renamed to %s",
               source, destination);
    return hint(err, "remove the old or the new agent state directory, then rerun `mrw relocate`");
}

[[nodiscard]] static int open_directory(const char *path)
{
    return os_open_nofollow(path, O_RDONLY | O_DIRECTORY, 0);
}

int agent_state_create(struct agent_state *state, const struct agent_profile *profile,
                       const char *name, const struct config *config, struct error *err)
{
    const char *override = profile->home_variable ? getenv(profile->home_variable) : nullptr;
    *state = (struct agent_state){.profile = profile, .is_home_overridden = override && *override};
    if (!config->user_dirs.cache_dir)
        return fail(err, MRW_E_MISSING, "cannot store the state of %s: no home directory", name);

    char parent[PATH_MAX];
    if (get_workspace_state_path(parent, config) < 0 || path_join(parent, parent, name) < 0 ||
        path_join(state->path, parent, "state") < 0 ||
        path_join(state->versions_path, parent, "copied") < 0)
        return fail_errno(err, "cannot resolve the state directory of %s", name);
    if (profile->home &&
        path_expand_argument(state->home, state->is_home_overridden ? override : profile->home) < 0)
        return fail_errno(err, "cannot resolve the configuration directory of %s", name);

    AUTO_CLOSE int parent_fd = make_directories(parent, 0700) < 0 ? -1 : open_directory(parent);
    if (parent_fd < 0 || (mkdirat(parent_fd, "state", 0700) < 0 && errno != EEXIST) ||
        (mkdirat(parent_fd, "copied", 0700) < 0 && errno != EEXIST)) {
        fail_errno(err, "cannot create the agent's state directory %s", state->path);
        return hint(err, "set XDG_DATA_HOME to a writable directory with no symlink below it");
    }
    return 0;
}

/* Appends the entries of `state->home` that match `patterns`. A pattern that starts with "~/"
 * applies to the user's home directory instead, unless `state->home` is overridden. */
static void find_sources(const struct agent_state *state, const struct string_list *patterns,
                         struct string_list *paths)
{
    for (size_t i = 0; i < patterns->count; i++) {
        const char *pattern = patterns->items[i], *directory = state->home;
        if (strncmp(pattern, "~/", 2) == 0) {
            pattern += 2;
            directory = state->is_home_overridden ? directory : path_get_home();
        }
        AUTO_DIR DIR *stream = directory ? opendir(directory) : nullptr;
        for (const struct dirent *entry; stream && (entry = read_directory_entry(stream));)
            if (fnmatch(pattern, entry->d_name, 0) == 0 &&
                !strlist_contains(&state->profile->instructions, entry->d_name))
                strlist_printf(paths, "%s/%s", directory, entry->d_name);
    }
}

void agent_state_list_sources(const struct agent_state *state, struct string_list *paths)
{
    if (*state->home)
        strlist_add(paths, state->home);
    find_sources(state, &state->profile->copy, paths);
    find_sources(state, &state->profile->link, paths);
}

int agent_state_write_file(const struct agent_state *state, const char *name,
                           const struct string_buffer *content, unsigned flags)
{
    AUTO_CLOSE int state_fd = open_directory(state->path);
    struct stat status;
    if (state_fd < 0 || (fstatat(state_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                         S_ISDIR(status.st_mode) && remove_tree_at(state_fd, name) < 0))
        return -1;
    return save_file_at(state_fd, name, content->data, content->length, SAVE_PRIVATE | flags);
}

int agent_state_save_version(const struct agent_state *state, const char *name,
                             const mrw_file_version *version)
{
    AUTO_CLOSE int versions_fd = open_directory(state->versions_path);
    return versions_fd < 0 ? -1
                           : save_file_at(versions_fd, name, version->text, strlen(version->text),
                                          SAVE_PRIVATE | SAVE_DURABLE);
}

int agent_state_check_copy(const struct agent_state *state, const char *source, struct error *err)
{
    AUTO_CLOSE int state_fd = open_directory(state->path);
    AUTO_CLOSE int versions_fd = state_fd < 0 ? -1 : open_directory(state->versions_path);
    AUTO_BUFFER struct string_buffer saved = {};
    const char *name = path_get_name(source);
    mrw_file_version version;
    struct stat status;

    /* A failure must not count as a changed source, which would overwrite a refreshed token. */
    if (versions_fd < 0 ||
        (read_file_at(versions_fd, name, sizeof version.text, &saved) < 0 && errno != ENOENT))
        return fail_errno(err, "cannot read the version of %s in %s", name, state->versions_path);
    return saved.data && fence_stat_version("/", source, &version, nullptr) == 0 &&
           strcmp(saved.data, version.text) == 0 &&
           fstatat(state_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode);
}

/* Removes `name` if it is a copy, so that deleting its source, as a logout does, applies here. */
static void remove_copy(const struct agent_state *state, const char *name)
{
    AUTO_CLOSE int state_fd = open_directory(state->path);
    AUTO_CLOSE int versions_fd = open_directory(state->versions_path);
    if (state_fd >= 0 && versions_fd >= 0 && unlinkat(versions_fd, name, 0) == 0)
        unlinkat(state_fd, name, 0);
}

int agent_state_update_copy(const struct agent_state *state, const char *source, struct error *err)
{
    ENSURE_ERROR(err);
    const char *name = path_get_name(source);
    mrw_file_version version;
    int is_current = agent_state_check_copy(state, source, err);
    if (is_current != 0)
        return is_current < 0 ? -1 : 0;
    if (fence_stat_version("/", source, &version, err) < 0) {
        if (err->code != MRW_E_MISSING)
            return -1;
        remove_copy(state, name);
        return 0;
    }

    AUTO_BUFFER struct string_buffer content = {};
    int result = read_file_at(AT_FDCWD, source, AGENT_SETTINGS_BYTES_MAX, &content);
    if (result < 0 && errno == EINVAL) {
        fail(err, MRW_E_NOT_A_FILE, "%s is not a regular file and cannot be copied", source);
        return hint(
            err, "rename the entry, or list it under \"link\" in the profile instead of \"copy\"");
    }
    if (result < 0 || agent_state_write_file(state, name, &content, SAVE_DURABLE) < 0 ||
        agent_state_save_version(state, name, &version) < 0)
        return fail_errno(err, "cannot copy %s for the agent", source);
    return 0;
}

static int update_symlink(int state_fd, const char *source, struct error *err)
{
    const char *name = path_get_name(source);
    char target[PATH_MAX] = "", backup_name[PATH_MAX], suffix[9];
    if (readlinkat(state_fd, name, target, sizeof target - 1) >= 0) {
        if (strcmp(target, source) == 0)
            return 0;
        unlinkat(state_fd, name, 0);
    } else if (errno == EINVAL && generate_random_hex(suffix, sizeof suffix) == 0) {
        /* The agent created `name` before `source` existed. */
        snprintf(backup_name, sizeof backup_name, "%s.%s.old", name, suffix);
        renameat(state_fd, name, state_fd, backup_name);
    }
    if (symlinkat(source, state_fd, name) < 0 && errno != EEXIST)
        return fail_errno(err, "cannot link %s for the agent", source);
    return 0;
}

/* Removes the copies and symlinks whose source no longer exists. */
static void remove_stale_entries(const struct agent_state *state, int state_fd,
                                 const struct string_list *copies)
{
    AUTO_DIR DIR *stream = opendir(state->path);
    for (const struct dirent *entry; stream && (entry = read_directory_entry(stream));) {
        const char *name = entry->d_name;
        bool has_source = state->profile->login && strcmp(name, state->profile->login) == 0;
        for (size_t i = 0; i < copies->count; i++)
            has_source |= strcmp(name, path_get_name(copies->items[i])) == 0;
        if (!has_source)
            remove_copy(state, name);

        char target[PATH_MAX] = "";
        if (*state->home && readlinkat(state_fd, name, target, sizeof target - 1) > 0 &&
            path_is_below(target, state->home) && access(target, F_OK) < 0)
            unlinkat(state_fd, name, 0);
    }
}

int agent_state_import_settings(const struct agent_state *state, struct error *err)
{
    AUTO_STRING_LIST struct string_list copies = {}, links = {};
    find_sources(state, &state->profile->copy, &copies);
    find_sources(state, &state->profile->link, &links);
    if (copies.arena.failed || links.arena.failed)
        return fail_memory(err);

    AUTO_CLOSE int state_fd = open_directory(state->path);
    if (state_fd < 0)
        return fail_errno(err, "cannot open the agent's state directory %s", state->path);
    remove_stale_entries(state, state_fd, &copies);
    for (size_t i = 0; i < copies.count; i++)
        if (agent_state_update_copy(state, copies.items[i], err) < 0)
            return -1;
    for (size_t i = 0; i < links.count; i++)
        if (!strlist_contains(&copies, links.items[i]) &&
            update_symlink(state_fd, links.items[i], err) < 0)
            return -1;
    return 0;
}
