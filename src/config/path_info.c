#include "config/path_info.h"

#include <string.h>

#include "base/open_nofollow.h"
#include "base/os.h"
#include "base/path.h"
#include "base/path_case.h"
#include "base/utf8.h"
#include "config/mount_probe.h"

static int check_utf8(const char *path, struct error *err)
{
    if (utf8_is_valid(path, strlen(path)))
        return 0;
    fail(err, MRW_E_UNSUPPORTED_PATH, "%s is not UTF-8", path);
    return hint(err, "rename the directory");
}

int normalize_path_case(char path[PATH_MAX], struct error *err)
{
    if (path_normalize_case(path) == 0)
        return 0;
    if (errno != ENOENT)
        return fail_errno(err, "cannot determine the letter case of %s", path);
    fail(err, MRW_E_UNSUPPORTED_PATH, "%s does not match the name stored on its volume", path);
    return hint(err, "specify each component exactly as ls shows it");
}

int path_info_read(const char *path, struct path_info *info, struct error *err)
{
    struct stat status;

    if (path[0] != '/') {
        fail(err, MRW_E_NOT_ABSOLUTE, "'%s' is not an absolute path", path);
        return hint(err, "specify a path that starts with /, without ~");
    }
    if (check_utf8(path, err) < 0 || probe_mounts((char *[]){(char *)path}, 1, err) < 0)
        return -1;
    if (path_normalize_physical(info->path, path) < 0 ||
        !os_resolve_path(info->path, info->canonical) || stat(info->canonical, &status) < 0) {
        int sys = errno;
        if (sys == ENAMETOOLONG)
            return fail(err, MRW_E_UNSUPPORTED_PATH, "%.200s... is too long", path);
        if (sys == ENOENT || sys == ENOTDIR) {
            fail(err, MRW_E_MISSING, "%s does not exist",
                 path_normalize(info->path, path) < 0 ? path : info->path);
            return hint(err, "check the path's spelling, or create the directory");
        }
        fail_errno(err, "cannot access %s", path);
        return error_set_code(err, sys == ENOMEM ? MRW_E_NO_MEMORY : MRW_E_MISSING);
    }
    if (normalize_path_case(info->canonical, err) < 0 || check_utf8(info->path, err) < 0)
        return -1;
    info->directory = S_ISDIR(status.st_mode);
    info->socket = S_ISSOCK(status.st_mode);
    return check_utf8(info->canonical, err);
}

int path_info_check_directory(const struct path_info *info, struct error *err)
{
    if (info->directory)
        return 0;
    fail(err, MRW_E_NOT_A_DIRECTORY, "%s is not a directory", info->path);
    return hint(err, "rules apply to whole directories; move the file into a separate directory");
}

int path_info_read_directory(const char *path, struct path_info *info, struct error *err)
{
    return path_info_read(path, info, err) < 0 ? -1 : path_info_check_directory(info, err);
}

bool is_canonical_directory(const char *path)
{
    char resolved[PATH_MAX];
    struct stat status;

    AUTO_CLOSE int fd = os_open_nofollow(path, OS_OPEN_DIRECTORY, 0);
    if (fd >= 0 || (errno != EMFILE && errno != ENFILE))
        return fd >= 0;
    /* Descriptor exhaustion must not be reported as a missing directory. */
    return os_resolve_path(path, resolved) && strcmp(resolved, path) == 0 &&
           lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool ensure_cache_directory(const struct user_dirs *user_dirs)
{
    char path[PATH_MAX];

    if (is_canonical_directory(user_dirs->cache_dir))
        return true;
    if (errno != ENOENT || path_copy(path, user_dirs->cache_dir) < 0)
        return false;
    /* The cache may be inside a granted directory, so no symlink is followed. */
    for (char *slash = path; slash;) {
        slash = strchr(slash + 1, '/');
        if (slash)
            *slash = '\0';
        AUTO_CLOSE int parent = os_open_parent_nofollow(path, OS_OPEN_DIRECTORY);
        if (parent < 0)
            return false;
        mkdirat(parent, path_get_name(path), 0700);
        if (slash)
            *slash = '/';
    }
    return is_canonical_directory(user_dirs->cache_dir);
}
