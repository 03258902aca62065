#include "config/path_rules.h"

#include <string.h>

#include "base/os.h"
#include "base/path.h"
#include "base/utf8.h"
#include "config/path_info.h"

const char *find_state_directory(const struct user_dirs *user_dirs, const char *directory,
                                 bool (*matches)(const char *, const char *))
{
    const char *paths[] = {user_dirs->state_dir, user_dirs->state_dir_literal,
                           user_dirs->default_state_dir};

    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (paths[i] && matches(paths[i], directory))
            return paths[i];
    return nullptr;
}

int check_not_reserved(const char *directory, const struct user_dirs *user_dirs, struct error *err)
{
    const char *state_dir = find_state_directory(user_dirs, directory, path_overlaps);

    if (user_dirs->home && path_is_within(user_dirs->home, directory)) {
        fail(err, MRW_E_RESERVED, "%s %s the home directory", directory,
             path_is_below(user_dirs->home, directory) ? "contains" : "is");
        return hint(err, "the home directory cannot be granted; specify a project directory");
    }
    if (state_dir) {
        fail(err, MRW_E_RESERVED, "%s overlaps mrw's state directory %s", directory, state_dir);
        return hint(err, "a command could then modify its own grants; specify another directory");
    }
    return 0;
}

int check_primary_path(const char *primary, const struct user_dirs *user_dirs, struct error *err)
{
    ENSURE_ERROR(err);

    if (!utf8_is_valid(primary, strlen(primary))) {
        fail(err, MRW_E_UNSUPPORTED_PATH, "the primary %s is not UTF-8", primary);
        return hint(err, "rename the directory");
    }
    if (check_not_reserved(primary, user_dirs, err) < 0) {
        fail(err, MRW_E_RESERVED, "invalid primary: %s", err->message);
        return hint(err, "change to a project directory, or specify one with -w DIR");
    }
    return 0;
}

int check_primary_target(const char *primary, const char *resolved, struct error *err)
{
    if (strcmp(resolved, primary) == 0)
        return 0;
    fail(err, MRW_E_REDIRECTED, "the primary %s now resolves to %s", primary, resolved);
    return hint(err, "restore the primary, or use the new path as a separate workspace");
}

int config_check_primary_exists(const struct config *config, struct error *err)
{
    struct path_info info;

    if (check_primary_path(config->primary, &config->user_dirs, err) < 0 ||
        path_info_read_directory(config->primary, &info, err) < 0)
        return -1;
    return check_primary_target(config->primary, info.canonical, err);
}

bool config_can_grant_temp(const struct config *config, const char *temp, bool capped)
{
    for (struct record_iterator it = {}; config_next_record(config, &it);)
        if (record_denies_writes(it.kind, it.record, capped) &&
            path_is_within(record_get_path(it.record), temp))
            return false;
    return !path_is_within(config->primary, temp) &&
           !find_state_directory(&config->user_dirs, temp, path_is_within);
}

const char *find_shared_temp_directory(const struct config *config, const char *path)
{
    for (const char *const *temp = os_get_shared_temp_directories(); *temp; temp++)
        if (path_is_within(path, *temp) && config_can_grant_temp(config, *temp, false))
            return *temp;
    return nullptr;
}
