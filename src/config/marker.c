#include "config/marker.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/os.h"
#include "base/path.h"
#include "config/git.h"

static int format_marker_path(char out[PATH_MAX], const struct user_dirs *user_dirs,
                              const char *directory, enum marker_kind kind)
{
    static const char *const suffixes[] = {"", ".root", ".git"};
    char id[FILE_ID_SIZE], name[sizeof("markers/.root") + FILE_ID_SIZE];

    if (file_id_format(directory, id) < 0)
        return -1;
    snprintf(name, sizeof(name), "markers/%s%s", id, suffixes[kind]);
    return path_join(out, user_dirs->state_dir, name);
}

int marker_create(const struct user_dirs *user_dirs, const char *directory, enum marker_kind kind)
{
    char path[PATH_MAX], parent[PATH_MAX];
    struct stat status;

    if (format_marker_path(path, user_dirs, directory, kind) < 0 ||
        path_join(parent, user_dirs->state_dir, "markers") < 0)
        return -1;
    if (lstat(path, &status) == 0)
        return 0;
    if (mkdir(parent, 0700) < 0 && errno != EEXIST)
        return -1;
    /* A short target needs no data block. */
    const char *target = kind == MARKER_GIT_TOP_LEVEL ? "." : directory;
    return symlink(target, path) < 0 && errno != EEXIST ? -1 : 0;
}

int marker_remove(const struct user_dirs *user_dirs, const char *directory, enum marker_kind kind)
{
    char path[PATH_MAX];
    return format_marker_path(path, user_dirs, directory, kind) < 0 ? -1 : unlink(path);
}

static bool read_marker(const struct user_dirs *user_dirs, const char *directory,
                        enum marker_kind kind, char target[PATH_MAX])
{
    char path[PATH_MAX];

    /* readlink() does not terminate its result. */
    memset(target, 0, PATH_MAX);
    return format_marker_path(path, user_dirs, directory, kind) == 0 &&
           readlink(path, target, PATH_MAX - 1) > 0;
}

bool marker_exists(const struct user_dirs *user_dirs, const char *directory, enum marker_kind kind)
{
    char target[PATH_MAX];
    return read_marker(user_dirs, directory, kind, target);
}

bool marker_find_former_path(const struct user_dirs *user_dirs, const char *directory,
                             enum marker_kind kind, char former_path[PATH_MAX])
{
    char current_id[FILE_ID_SIZE], former_id[FILE_ID_SIZE], resolved[PATH_MAX];

    if (!read_marker(user_dirs, directory, kind, former_path) ||
        strcmp(former_path, directory) == 0 || !path_is_normalized(former_path))
        return false;
    /* A bind mount gives one directory two canonical paths, which is not a rename. */
    return path_resolve(resolved, former_path, true) < 0 || strcmp(resolved, former_path) != 0 ||
           file_id_format(former_path, former_id) < 0 ||
           file_id_format(directory, current_id) < 0 || strcmp(former_id, current_id) != 0;
}

int marker_record_git_top_level(const struct user_dirs *user_dirs, const char *directory)
{
    return git_is_top_level(directory) ? marker_create(user_dirs, directory, MARKER_GIT_TOP_LEVEL)
                                       : 0;
}
