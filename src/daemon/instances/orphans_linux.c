/* Finds the commands of an orphaned instance: see orphans.h. */
#include "daemon/instances/orphans.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "base/directory.h"
#include "base/path.h"
#include "daemon/store/state_directory.h"
#include "sandbox/instance/directory.h"
#include "sandbox/linux/mount_info.h"
#include "sandbox/linux/namespaces.h"

void holder_list_add(struct holder_list *list, struct holder holder)
{
    holder.path = arena_copy(&list->arena, holder.path);
    holder.reason = arena_copy(&list->arena, holder.reason);
    if (holder.path && holder.reason)
        ARENA_APPEND(&list->arena, list->items, list->count, holder);
}

struct orphan_scan {
    const struct orphan_query *query;
    struct holder_list *holders;
    struct mount_info_list mounts;
    bool has_process;
};

static bool can_write(const struct mount_info_list *mounts, const char *path)
{
    for (size_t i = 0; i < mounts->count; i++)
        if (!mounts->items[i].read_only && path_overlaps(mounts->items[i].path, path))
            return true;
    return mounts->count == 0;
}

static bool check_process(pid_t pid, int directory, void *context)
{
    struct orphan_scan *scan = context;
    scan->has_process = true;
    if (scan->mounts.count == 0) {
        AUTO_CLOSE int fd = openat(directory, "mountinfo", O_RDONLY | O_CLOEXEC);
        mount_info_read(fd, &scan->mounts);
    }
    const struct orphan_query *query = scan->query;
    for (char **path = query->paths->items; path && *path; path++)
        if (can_write(&scan->mounts, *path))
            holder_list_add(scan->holders,
                            (struct holder){pid, *path, query->reason, query->narrows});
    return query->paths->count > 0;
}

/* Namespace ids start again with each boot. */
static bool predates_boot(const char *name)
{
    char path[PATH_MAX];
    struct stat status;
    struct timespec uptime;
    return path_join(path, INSTANCES_NAME, name) == 0 &&
           fstatat(daemon_dir.fd, path, &status, 0) == 0 &&
           clock_gettime(CLOCK_BOOTTIME, &uptime) == 0 &&
           status.st_mtime < time(nullptr) - uptime.tv_sec - 1;
}

int find_unreached_processes(const struct orphan_query *query, struct holder_list *holders)
{
    struct orphan_scan scan = {query, .holders = holders};
    uint64_t id = parse_namespace_socket_name(query->name);
    int result = mount_namespace_visit_processes(id, check_process, &scan);
    mount_info_clear(&scan.mounts);
    return result < 0 ? -1 : scan.has_process;
}

bool remove_orphaned_socket(const char *name)
{
    struct orphan_query query = {name, .paths = &(struct string_list){}};
    if (!predates_boot(name) && find_unreached_processes(&query, nullptr) != 0)
        return false;
    /* The lock excludes a launch that is replacing the socket's spec- name. */
    CLEANUP(instance_directory_close) struct instance_directory directory;
    int fd = instance_directory_open(&directory, daemon_dir.path, nullptr) < 0
                 ? -1
                 : open(directory.path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_DIR DIR *entries = open_directory_stream(fd);
    struct stat status;
    if (fd < 0 || !entries || fstatat(fd, name, &status, 0) < 0)
        return true;
    bool is_locked = flock(directory.lock_fd, LOCK_EX | LOCK_NB) == 0;
    unlinkat(fd, name, 0);
    for (const struct dirent *entry; is_locked && (entry = read_directory_entry(entries));)
        if (entry->d_ino == status.st_ino)
            unlinkat(fd, entry->d_name, 0);
    flock(directory.lock_fd, LOCK_UN);
    return true;
}
