/* Checks that mounts can enforce the denies of a policy. */
#include "sandbox/mount_check.h"

#include <string.h>

#include "base/directory.h"
#include "base/open_nofollow.h"
#include "base/os.h"
#include "base/path.h"
#include "base/path_case.h"

/* Reads the directory, because some FUSE volumes give each case variant its own inode number. */
static bool are_distinct_entries(const char *path, const char *sibling)
{
    AUTO_DIR DIR *directory =
        open_directory_stream(os_open_parent_nofollow(path, O_RDONLY | O_DIRECTORY));
    int match_count = 0;
    for (const struct dirent *entry;
         directory && match_count < 2 && (entry = read_directory_entry(directory));)
        match_count += strcmp(entry->d_name, path_get_name(path)) == 0 ||
                       strcmp(entry->d_name, path_get_name(sibling)) == 0;
    return match_count == 2;
}

/* A mount is attached to one dentry. If the kernel folds case, every case variant resolves to that
 * dentry. If the file system's server does, as with FUSE, each variant has its own. */
static bool has_unmounted_case_variant(const char *path)
{
    char variant[PATH_MAX];
    if (path_copy(variant, path) < 0 || !path_swap_case(variant))
        return false;
    AUTO_CLOSE int variant_fd = os_open_nofollow(variant, OS_OPEN_PATH, 0);
    if (variant_fd < 0)
        return false;

    AUTO_CLOSE int fd = os_open_nofollow(path, OS_OPEN_PATH, 0);
    char dentry[PATH_MAX], variant_dentry[PATH_MAX];
    if (os_get_fd_path(fd, dentry) == 0 && os_get_fd_path(variant_fd, variant_dentry) == 0 &&
        strcmp(dentry, variant_dentry) == 0)
        return false;
    return !are_distinct_entries(path, variant);
}

static int check_mount_points(const struct grant_list *list, struct error *err)
{
    for (size_t i = 0; i < list->count; i++) {
        const char *path = list->items[i].path;
        if (list->items[i].absent) {
            fail_unavailable(err, "%s must stay read-only, but has no directory to mount on", path);
            return hint(err, "recreate the directory, or remove its record: see `mrw list`");
        }
        if (has_unmounted_case_variant(path)) {
            fail_unavailable(err, "cannot protect %s: another letter case bypasses a mount", path);
            return hint(err, "use a case-sensitive volume, or remove the record; see `mrw list`");
        }
    }
    return 0;
}

int mounts_check_denies(const struct grants *grants, struct error *err)
{
    if (check_mount_points(&grants->denies, err) < 0)
        return -1;
    return check_mount_points(&grants->pins, err);
}
