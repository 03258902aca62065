/* A file in a root that was added during the run has no earlier version, so its ctime decides. */
#include "hosts/agent/settings_changes.h"

#include <string.h>
#include <sys/stat.h>

#include "base/os.h"
#include "base/path.h"
#include "config/grant_history.h"
#include "config/mount_probe.h"
#include "fence/write.h"

void settings_snapshot_clear(struct settings_snapshot *snapshot)
{
    strlist_clear(&snapshot->versions);
}

/* Returns "" if `path` does not exist. */
static mrw_file_version get_file_version(const char *path)
{
    mrw_file_version version;
    return fence_stat_version("/", path, &version, nullptr) == 0 ? version : (mrw_file_version){};
}

void settings_snapshot_init(struct settings_snapshot *snapshot, const struct agent_launch *launch)
{
    clock_gettime(CLOCK_REALTIME, &snapshot->time);
    for (size_t i = 0; i < launch->project_settings.count; i++)
        strlist_add(&snapshot->versions, get_file_version(launch->project_settings.items[i]).text);
}

static void add_notice(struct agent_launch *launch, const char *path)
{
    strlist_printf(&launch->notices,
                   "%s changed during this run; review it before you start the agent "
                   "without mrw, since it can declare commands",
                   path);
}

static bool is_newer(const struct stat *status, struct timespec time)
{
    struct timespec changed = os_get_ctime(status);
    return changed.tv_sec != time.tv_sec ? changed.tv_sec > time.tv_sec
                                         : changed.tv_nsec >= time.tv_nsec;
}

/* An old file can be linked or renamed into place, so each component below `root` counts too. */
static bool has_changed_since(const char *root, const char *file, struct timespec time)
{
    char path[PATH_MAX];
    struct stat status;

    if (stat(file, &status) < 0)
        return false;
    bool has_changed = is_newer(&status, time);
    for (path_copy(path, file); !has_changed && path_is_below(path, root); path_strip_name(path))
        has_changed = lstat(path, &status) == 0 && is_newer(&status, time);
    return has_changed;
}

/* The history also has the roots that were removed again before the agent exited. */
static void report_other_roots(struct timespec start_time, struct agent_launch *launch)
{
    const struct string_list *names = &launch->state.profile->project_settings;
    AUTO_BUFFER struct string_buffer history = {};
    const char *pair[2];

    if (grant_history_load(&launch->config->user_dirs, launch->config->primary, &history) < 0)
        strlist_add(&launch->notices, "cannot check the settings in the roots that were added "
                                      "during this run, since the grant history is unreadable");
    for (size_t offset = 0; grant_history_read_pair(&history, &offset, pair);) {
        const char *root = pair[0];
        if (*root != '/' || probe_mounts((char *[]){(char *)root}, 1, nullptr) < 0)
            continue;
        for (size_t i = 0; i < names->count; i++) {
            char file[PATH_MAX];
            if (path_join(file, root, names->items[i]) < 0 ||
                strlist_contains(&launch->project_settings, file) ||
                !has_changed_since(root, file, start_time))
                continue;
            strlist_add(&launch->project_settings, file);
            add_notice(launch, file);
        }
    }
}

void settings_report_changes(const struct settings_snapshot *snapshot, struct agent_launch *launch)
{
    for (size_t i = 0; i < snapshot->versions.count; i++) {
        const char *path = launch->project_settings.items[i];
        mrw_file_version version = get_file_version(path);
        if (*version.text && strcmp(version.text, snapshot->versions.items[i]) != 0)
            add_notice(launch, path);
    }
    report_other_roots(snapshot->time, launch);
}
