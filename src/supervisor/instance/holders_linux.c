/* Scans /proc for the holders of a path: see holders.h. */
#include "supervisor/instance/holders.h"

#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "sandbox/linux/namespaces.h"

constexpr int MAPS_SIZE_MAX = 64 << 20;
constexpr int HOLDER_BYTES_MAX = PACKET_BYTES_MAX / 2;

enum reference_kind {
    REFERENCE_CWD,
    REFERENCE_DESCRIPTOR,
    REFERENCE_WRITER,
    REFERENCE_UNKNOWN, /* the process has descriptors that cannot be inspected */
};

struct reference {
    enum reference_kind kind;
    struct file_identity identity; /* zero for a mapping */
    char path[PATH_MAX];
};

/* Returns false to end the scan of this process. */
typedef bool reference_visitor(pid_t pid, const struct reference *reference, void *context);

struct reference_scan {
    reference_visitor *visit;
    void *context;
};

static bool visit_link(const struct reference_scan *scan, pid_t pid, int directory,
                       const char *name, enum reference_kind kind)
{
    struct reference reference = {kind, .identity = read_identity(directory, name, 0)};
    struct stat link;
    if ((!S_ISDIR(reference.identity.mode) && !S_ISREG(reference.identity.mode)) ||
        readlinkat(directory, name, reference.path, sizeof reference.path - 1) < 0 ||
        reference.path[0] != '/')
        return true;
    /* The mode of a descriptor's link reflects its access mode. */
    if (kind == REFERENCE_DESCRIPTOR && fstatat(directory, name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
        link.st_mode & S_IWUSR)
        reference.kind = REFERENCE_WRITER;
    return scan->visit(pid, &reference, scan->context);
}

/* Includes read-only ones, which mprotect() may be able to make writable. */
static void visit_shared_mappings(const struct reference_scan *scan, pid_t pid, int process)
{
    AUTO_BUFFER struct string_buffer maps = {};
    if (read_file_at(process, "maps", MAPS_SIZE_MAX, &maps) < 0)
        return;
    struct reference reference = {.kind = REFERENCE_WRITER};
    for (char *rest = maps.data, *line; (line = strsep(&rest, "\n"));) {
        const char *mode = strchr(line, ' '), *path = strchr(line, '/');
        if (path && mode && mode[4] == 's' && path_copy(reference.path, path) == 0 &&
            !scan->visit(pid, &reference, scan->context))
            return;
    }
}

/* Only root can list the fd directory of a process that is not dumpable, but the owner of its user
 * namespace can list fdinfo and copy the descriptors. */
static bool visit_copied_descriptors(const struct reference_scan *scan, pid_t pid, int process)
{
    AUTO_DIR DIR *fds =
        open_directory_stream(openat(process, "fdinfo", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    AUTO_CLOSE int pidfd = fds ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
    bool is_complete = pidfd >= 0 || errno == ENOENT || errno == ESRCH;
    for (const struct dirent *entry; pidfd >= 0 && (entry = read_directory_entry(fds));) {
        char link[32];
        AUTO_CLOSE int copy =
            (int)syscall(SYS_pidfd_getfd, pidfd, strtol(entry->d_name, nullptr, 10), 0);
        is_complete &= copy >= 0 || errno == EBADF || errno == ESRCH;
        snprintf(link, sizeof link, "/proc/self/fd/%d", copy);
        if (copy >= 0 && !visit_link(scan, pid, AT_FDCWD, link, REFERENCE_DESCRIPTOR))
            return false;
    }
    return is_complete ||
           scan->visit(pid, &(struct reference){.kind = REFERENCE_UNKNOWN}, scan->context);
}

static bool visit_references(pid_t pid, int process, void *context)
{
    const struct reference_scan *scan = context;
    int directory = openat(process, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_DIR DIR *fds = directory < 0 ? nullptr : open_directory_stream(directory);
    if (!fds && !visit_copied_descriptors(scan, pid, process))
        return true;
    for (const struct dirent *entry; fds && (entry = read_directory_entry(fds));)
        if (!visit_link(scan, pid, directory, entry->d_name, REFERENCE_DESCRIPTOR))
            return true;
    if (visit_link(scan, pid, process, "cwd", REFERENCE_CWD))
        visit_shared_mappings(scan, pid, process);
    return true;
}

static int scan_references(int mount_namespace, reference_visitor *visit, void *context)
{
    return mount_namespace_visit_processes(mount_namespace_get_id(mount_namespace),
                                           visit_references,
                                           &(struct reference_scan){visit, context});
}

static bool store_pid(pid_t pid, int, void *result)
{
    *(pid_t *)result = pid;
    return false;
}

pid_t find_any_process(int mount_namespace)
{
    pid_t pid = 0;
    uint64_t id = mount_namespace_get_id(mount_namespace);
    return mount_namespace_visit_processes(id, store_pid, &pid) < 0 ? -1 : pid;
}

struct usage_query {
    struct mount_table *table;
    const struct mount_entry *entry;
    bool is_in_use;
};

static bool check_usage(pid_t, const struct reference *reference, void *context)
{
    struct usage_query *query = context;
    const char *path = query->entry->path;
    const struct mount_entry *owner = mount_table_find(query->table, reference->identity.mount_id);
    bool is_on_other_mount = owner && owner != query->entry && path_is_within(path, owner->path);
    query->is_in_use |= reference->kind == REFERENCE_UNKNOWN ||
                        (path_is_within(reference->path, path) && !is_on_other_mount);
    return !query->is_in_use;
}

bool is_mount_in_use(int mount_namespace, struct mount_table *table,
                     const struct mount_entry *entry)
{
    struct usage_query query = {table, .entry = entry};
    return scan_references(mount_namespace, check_usage, &query) < 0 || query.is_in_use;
}

struct bypass_query {
    struct mount_table *table;
    const struct grant_list *denies;
    bool *is_bypassed;
};

static bool check_bypass(pid_t, const struct reference *reference, void *context)
{
    const struct bypass_query *query = context;
    const struct mount_entry *owner = mount_table_find(query->table, reference->identity.mount_id);
    if (owner && !reference->identity.is_deleted &&
        find_containing_grant(query->denies, reference->path))
        query->is_bypassed[owner - query->table->items] = true;
    return true;
}

int find_bypassed_mounts(int mount_namespace, struct mount_table *table,
                         const struct grant_list *denies, bool is_bypassed[MOUNT_COUNT_MAX])
{
    return scan_references(mount_namespace, check_bypass,
                           &(struct bypass_query){table, denies, is_bypassed});
}

struct holder_entry {
    struct string_buffer *holders;
    enum unreached_kind kind;
    const char *path, *reason;
};

static bool append_entry(pid_t pid, int, void *context)
{
    const struct holder_entry *entry = context;
    if (entry->holders->length < HOLDER_BYTES_MAX)
        buffer_printf(entry->holders, "%c%d%c%s%c%s%c", entry->kind, pid, '\0', entry->path, '\0',
                      entry->reason, '\0');
    return true;
}

static void holders_append(struct string_buffer *holders, pid_t pid, const char *path,
                           const char *reason)
{
    append_entry(pid, -1, &(struct holder_entry){holders, KEEPS_ACCESS, path, reason});
}

void holders_append_all(struct string_buffer *holders, int mount_namespace,
                        enum unreached_kind kind, const char *path, const char *reason)
{
    struct holder_entry entry = {holders, kind, path, reason};
    if (mount_namespace_visit_processes(mount_namespace_get_id(mount_namespace), append_entry,
                                        &entry) < 0)
        append_entry(0, -1, &entry);
}

static bool is_narrowed(const struct holder_query *query, const char *path)
{
    for (size_t i = 0; i < query->narrowed_paths->count; i++)
        if (path_overlaps(path, query->narrowed_paths->items[i]))
            return true;
    return false;
}

/* A mutation also revokes paths that it does not name, such as a root's git directory. */
static bool needs_report(const struct holder_query *query, const struct mount_entry *entry)
{
    return is_revocation_pending(entry) && (!entry->is_reported || is_narrowed(query, entry->path));
}

struct holder_scan {
    const struct holder_query *query;
    struct string_buffer *holders;
    bool has_writer[MOUNT_COUNT_MAX]; /* parallel to the table */
};

/* Returns the mount that the writer `reference` keeps from becoming read-only, or nullptr. */
static const struct mount_entry *find_blocked_mount(const struct holder_query *query,
                                                    const struct reference *reference)
{
    for (size_t i = 0; reference->kind == REFERENCE_WRITER && i < query->table->count; i++) {
        const struct mount_entry *entry = &query->table->items[i];
        if (needs_report(query, entry) &&
            (reference->identity.mode ? reference->identity.mount_id == entry->identity.mount_id
                                      : path_is_within(reference->path, entry->path)))
            return entry;
    }
    return nullptr;
}

static bool check_reference(pid_t pid, const struct reference *reference, void *context)
{
    static const char *const reasons[] = {
        [REFERENCE_CWD] = "has its current directory inside",
        [REFERENCE_DESCRIPTOR] = "has a file or directory open",
        [REFERENCE_WRITER] = "has a file open for writing",
    };
    struct holder_scan *scan = context;
    const struct holder_query *query = scan->query;
    if (reference->kind == REFERENCE_UNKNOWN) {
        holders_append(scan->holders, pid, query->narrowed_paths->items[0],
                       "could not be inspected");
        return false;
    }
    const struct mount_entry *entry = find_blocked_mount(query, reference);
    if (entry) {
        scan->has_writer[entry - query->table->items] = true;
        holders_append(scan->holders, pid, entry->path, reasons[reference->kind]);
        return false;
    }

    entry = mount_table_find(query->table, reference->identity.mount_id);
    bool is_writable =
        entry ? entry->is_granted : !reference->identity.mode || grants_allow_all(query->grants);
    if (!is_writable || reference->identity.is_deleted)
        return true;
    const struct grant *deny = find_containing_grant(&query->grants->denies, reference->path);
    /* The kernel reports "/" for a file that is no longer below the root of its mount. */
    if (entry && !reference->path[1] && query->rename_destination)
        holders_append(scan->holders, pid, query->rename_destination,
                       "has a file open that was renamed from another writable directory");
    else if (deny && is_narrowed(query, deny->path))
        holders_append(scan->holders, pid, deny->path, reasons[reference->kind]);
    else
        return true;
    return false;
}

static bool needs_scan(const struct holder_query *query)
{
    for (size_t i = 0; i < query->table->count; i++)
        if (needs_report(query, &query->table->items[i]))
            return true;
    for (size_t i = 0; i < query->grants->denies.count; i++)
        if (is_narrowed(query, query->grants->denies.items[i].path))
            return true;
    return query->rename_destination;
}

void holders_find(const struct holder_query *query, struct string_buffer *holders)
{
    struct holder_scan scan = {query, .holders = holders};
    if (!needs_scan(query))
        return;
    if (scan_references(query->mount_namespace, check_reference, &scan) < 0)
        holders_append(holders, 0, query->narrowed_paths->items[0], "could not be inspected");

    for (size_t i = 0; i < query->table->count; i++) {
        struct mount_entry *entry = &query->table->items[i];
        if (needs_report(query, entry) && !scan.has_writer[i]) {
            size_t length = holders->length;
            holders_append_all(holders, query->mount_namespace, KEEPS_ACCESS, entry->path,
                               "may have a file open for writing");
            if (holders->length == length)
                holders_append(holders, 0, entry->path, "has a file open for writing");
        }
        entry->is_reported = is_revocation_pending(entry);
    }
}
