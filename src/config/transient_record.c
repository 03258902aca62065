#include "config/transient_record.h"

#include <sys/stat.h>

#include "base/path.h"
#include "config/path_info.h"

struct record *config_add_transient_record(struct config *config, mrw_kind kind, const char *path)
{
    struct record record = {.id = "agent", .path = path, .recorded_path = path, .transient = true};
    return config_append_record(config, kind, &record);
}

int config_protect_existing(struct config *config, const char *path, struct error *err)
{
    char canonical[PATH_MAX];
    struct stat status;
    if (stat(path, &status) < 0 || !(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)))
        return 0;
    if (path_resolve(canonical, path, true) < 0)
        return fail_errno(err, "cannot resolve %s", path);
    if (normalize_path_case(canonical, err) < 0)
        return -1;
    if (path_is_within(config->primary, canonical))
        return 1;
    struct record *record = config_add_transient_record(config, MRW_KIND_PROTECTED, canonical);
    if (!record)
        return fail_memory(err);
    record->file = S_ISREG(status.st_mode);
    return 0;
}

void list_settings_paths(const char *project, const char *name, struct string_list *paths)
{
    char file[PATH_MAX], directory[PATH_MAX];
    if (path_join(file, project, name) < 0)
        return;
    if (path_normalize(directory, file) == 0 && path_strip_name(directory) &&
        path_is_below(directory, project))
        strlist_add(paths, directory);
    strlist_add(paths, file);
}
