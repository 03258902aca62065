#include "lib/moved_primary.h"

#include "base/directory.h"
#include "base/escape.h"
#include "base/path.h"
#include "client/client.h"
#include "config/marker.h"
#include "policy/policy.h"

static int check_not_moved(const struct user_dirs *user_dirs, const char *directory,
                           const mrw_options *options, struct error *err)
{
    char former_path[PATH_MAX];

    if (!marker_find_former_path(user_dirs, directory, MARKER_REGISTERED, former_path))
        return 0;
    AUTO_CLIENT struct client *client = client_new(options, err);
    AUTO_CONFIG struct config *former =
        client ? client_fetch_config(client, former_path, nullptr, err) : nullptr;
    if (!former)
        return -1;
    if (config_is_empty(former)) {
        marker_remove(user_dirs, directory, MARKER_REGISTERED);
        return 0;
    }
    fail(err, MRW_E_REDIRECTED,
         "%s was moved from %s, and its roots and protected paths are still stored under the old "
         "path",
         directory, former_path);
    return hint(err,
                "to move the records: mrw -w %s relocate %s; to start without them: mrw forget %s",
                QUOTED(directory), QUOTED(former_path), QUOTED(directory));
}

/* Searches the former parent directory of the missing primary `owner` for its new name. */
static int check_siblings(const struct user_dirs *user_dirs, const char *owner,
                          const mrw_options *options, struct error *err)
{
    char parent[PATH_MAX], path[PATH_MAX];

    path_copy(parent, owner);
    AUTO_DIR DIR *stream = path_strip_name(parent) ? opendir(parent) : nullptr;
    for (const struct dirent *entry; stream && (entry = read_directory_entry(stream));)
        if (path_join(path, parent, entry->d_name) == 0 &&
            check_not_moved(user_dirs, path, options, err) < 0)
            return -1;
    return 0;
}

int moved_primary_check(const struct config *config, const char *directory,
                        const mrw_options *options, struct error *err)
{
    const struct user_dirs *user_dirs = &config->user_dirs;
    char ancestor[PATH_MAX];

    for (size_t i = 0; i < config->foreign.count; i++) {
        const struct record *deny = &config->foreign.items[i];
        if (config_overlaps_path(config, deny->recorded_path) &&
            !foreign_deny_restricts_workspace(config, deny) &&
            check_siblings(user_dirs, deny->owner, options, err) < 0)
            return -1;
    }
    /* No primary contains the home directory. */
    for (path_copy(ancestor, directory);
         ancestor[1] != '\0' && !(user_dirs->home && path_is_within(user_dirs->home, ancestor));
         path_strip_name(ancestor))
        if (check_not_moved(user_dirs, ancestor, options, err) < 0)
            return -1;
    return 0;
}
