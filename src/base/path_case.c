#include "base/path_case.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/path.h"

bool path_swap_case(char *path)
{
    bool has_letters = false;

    for (char *cursor = strrchr(path, '/'); *cursor; cursor++) {
        if ((*cursor | 0x20) >= 'a' && (*cursor | 0x20) <= 'z') {
            *cursor ^= 0x20;
            has_letters = true;
        }
    }
    return has_letters;
}

/* Whether the directory entry of `path` may have a different name, which avoids most readdir()
 * calls. A plain ASCII name can differ only if the opposite letter case exists too. FAT also has
 * short names, and ignores trailing dots and spaces. */
static bool may_have_other_name(const char *path)
{
    char swapped[PATH_MAX];
    struct stat status;

    for (const char *cursor = path_get_name(path); *cursor; cursor++)
        if ((*cursor & 0x80) || *cursor == '~' || (!cursor[1] && strchr(". ", *cursor)))
            return true;
    path_copy(swapped, path);
    return path_swap_case(swapped) && lstat(swapped, &status) == 0;
}

/* Replaces the last component with the name of its directory entry. */
static int normalize_last_component(char path[PATH_MAX])
{
    char parent[PATH_MAX], entry_name[NAME_MAX + 1] = "";
    const char *name = path_get_name(path);
    struct stat status;

    if (!may_have_other_name(path) || lstat(path, &status) < 0)
        return 0;
    path_copy(parent, path);
    path_strip_name(parent);
    AUTO_DIR DIR *directory = opendir(parent);
    if (!directory)
        return errno == EACCES ? 0 : -1;

    /* Some FUSE file systems report a different inode number for each letter case. */
    for (const struct dirent *entry; (entry = read_directory_entry(directory));) {
        if (strcmp(entry->d_name, name) == 0)
            return 0;
        if (strcasecmp(entry->d_name, name) == 0 || (entry->d_ino == status.st_ino && !*entry_name))
            snprintf(entry_name, sizeof(entry_name), "%.*s", NAME_MAX, entry->d_name);
    }
    return *entry_name ? path_join(path, parent, entry_name) : fail_with_errno(ENOENT);
}

int path_normalize_case(char path[PATH_MAX])
{
    char result[PATH_MAX], input[PATH_MAX];
    char *rest = input + 1;

    path_copy(result, "/");
    path_copy(input, path);
    for (const char *name; (name = strsep(&rest, "/")) && *name;)
        if (path_join(result, result, name) < 0 || normalize_last_component(result) < 0)
            return -1;
    return path_copy(path, result);
}
