#include "cli/cache_cleanup.h"

#include <stdio.h>
#include <string.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/open_nofollow.h"
#include "base/os.h"
#include "base/path.h"

static const char TEMP_SUBDIRECTORY[] = "tmp";
constexpr int RANDOM_NAME_SIZE = 33;

struct cache_traversal {
    int cache_fd;
    dev_t device;
    bool removing;
    struct string_list *deferred; /* subtrees moved into `cache_fd` because of their depth */
    struct disk_usage *usage;
};

static int open_subdirectory(int parent_fd, const char *name)
{
    return openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int restore_permissions(int parent_fd, const char *name)
{
    return fchmodat(parent_fd, name, S_IRWXU, AT_SYMLINK_NOFOLLOW);
}

int list_sorted_names(int directory_fd, struct string_list *names)
{
    AUTO_DIR DIR *stream = open_directory_stream(open_subdirectory(directory_fd, "."));
    if (!stream)
        return -1;
    for (const struct dirent *entry; (entry = read_directory_entry(stream));)
        strlist_add(names, entry->d_name);
    if (names->count > 1)
        qsort(names->items, names->count, sizeof(*names->items), compare_strings);
    errno = ENOMEM;
    return names->arena.failed ? -1 : 0;
}

int cache_open(const char *path, bool removing)
{
    AUTO_CLOSE int parent_fd = os_open_parent_nofollow(path, OS_OPEN_DIRECTORY);

    /* A command can also chmod the cache directory. If this fails, the open reports the cause. */
    if (parent_fd >= 0 && removing)
        restore_permissions(parent_fd, path_get_name(path));
    return parent_fd < 0 ? -1 : open_subdirectory(parent_fd, path_get_name(path));
}

time_t cache_get_last_use(int cache_fd)
{
    struct stat cache = {}, temp = {};

    fstat(cache_fd, &cache);
    fstatat(cache_fd, TEMP_SUBDIRECTORY, &temp, AT_SYMLINK_NOFOLLOW);
    return cache.st_mtime > temp.st_mtime ? cache.st_mtime : temp.st_mtime;
}

/* If removing, moves the entry `name` to a random `new_name` in the cache directory. */
static bool move_to_random_name(const struct cache_traversal *traversal, int parent_fd,
                                const char *name, char new_name[RANDOM_NAME_SIZE])
{
    return traversal->removing && generate_random_hex(new_name, RANDOM_NAME_SIZE) >= 0 &&
           renameat(parent_fd, name, traversal->cache_fd, new_name) == 0;
}

/* Measures a tree and, if removing, fixes the permissions and depth that would make
 * remove_tree_at() fail. That call reports any remaining error. */
static void scan_tree(struct cache_traversal *traversal, int parent_fd, const char *name, int depth)
{
    struct disk_usage *usage = traversal->usage;
    struct stat status;

    if (fstatat(parent_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0) {
        usage->partial |= errno != ENOENT;
        return;
    }
    if (!S_ISDIR(status.st_mode)) {
        usage->bytes += 512.0 * (double)status.st_blocks / (double)(status.st_nlink ?: 1);
        return;
    }
    if (status.st_dev != traversal->device)
        return;
    if (traversal->removing && (status.st_mode & S_IRWXU) != S_IRWXU)
        usage->partial |= restore_permissions(parent_fd, name) < 0;
    if (depth == TREE_DEPTH_MAX / 4) {
        char new_name[RANDOM_NAME_SIZE];
        if (move_to_random_name(traversal, parent_fd, name, new_name))
            strlist_add(traversal->deferred, new_name);
        else
            usage->partial = true;
        return;
    }

    AUTO_STRING_LIST struct string_list names = {};
    AUTO_CLOSE int fd = open_subdirectory(parent_fd, name);
    usage->partial |= fd < 0 || list_sorted_names(fd, &names) < 0;
    if (names.count > 0)
        usage->bytes += 512.0 * (double)status.st_blocks;
    for (size_t i = 0; i < names.count; i++)
        scan_tree(traversal, fd, names.items[i], depth + 1);
}

static int clean_tree(struct cache_traversal *traversal, int parent_fd, const char *name)
{
    scan_tree(traversal, parent_fd, name, 0);
    return traversal->removing && remove_tree_at(parent_fd, name) < 0 && errno != ENOENT ? -1 : 0;
}

/* Renames the cache directory's entry `name` before removing it, so that a command that starts
 * during the removal creates a new one. Restores the name if the removal fails. */
static int rename_and_clean_tree(struct cache_traversal *traversal, const char *name)
{
    char temp_name[RANDOM_NAME_SIZE];

    if (!move_to_random_name(traversal, traversal->cache_fd, name, temp_name))
        return clean_tree(traversal, traversal->cache_fd, name);
    if (clean_tree(traversal, traversal->cache_fd, temp_name) == 0)
        return 0;
    int saved_errno = errno;
    os_rename_exclusive(traversal->cache_fd, temp_name, name);
    errno = saved_errno;
    return -1;
}

int cache_clean_entry(int cache_fd, const char *name, bool removing, struct disk_usage *usage)
{
    AUTO_STRING_LIST struct string_list names = {}, deferred = {};
    struct stat status;

    if (fstat(cache_fd, &status) < 0)
        return -1;
    struct cache_traversal traversal = {cache_fd, status.st_dev, removing, &deferred, usage};
    AUTO_CLOSE int temp_fd =
        strcmp(name, TEMP_SUBDIRECTORY) == 0 ? open_subdirectory(cache_fd, name) : -1;
    bool keep_directory = temp_fd >= 0 && fstat(temp_fd, &status) == 0 &&
                          status.st_dev == traversal.device &&
                          (status.st_mode & S_IRWXU) == S_IRWXU;
    if (keep_directory ? list_sorted_names(temp_fd, &names) < 0
                       : rename_and_clean_tree(&traversal, name) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++)
        if (clean_tree(&traversal, temp_fd, names.items[i]) < 0)
            return -1;
    for (size_t i = 0; i < deferred.count; i++)
        if (clean_tree(&traversal, cache_fd, deferred.items[i]) < 0)
            return -1;
    errno = ENOMEM;
    return deferred.arena.failed ? -1 : 0;
}
