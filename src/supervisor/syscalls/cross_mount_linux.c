/* Renames and links between writable mounts: see cross_mount.h. */
#include "supervisor/syscalls/cross_mount.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include "base/open_nofollow.h"
#include "base/os.h"
#include "base/path.h"
#include "fence/access_check.h"
#include "sandbox/linux/landlock_ruleset.h"
#include "sandbox/process/worker.h"
#include "sandbox/supervisor/credentials.h"
#include "sandbox/supervisor/target_process.h"

struct operand {
    int start; /* the caller's descriptor */
    /* The parent directory or, if `name` is empty, the file to link. */
    char path[PATH_MAX];
    char name[PATH_MAX]; /* with any trailing slashes, which the kernel interprets */
};

struct entry_call {
    struct instance *instance;
    int listener;
    const struct seccomp_notif *notification;
    pid_t caller;
    bool is_link;
    unsigned flags;
    struct operand source, destination;
};

/* The mark is a hard limit below that of the supervisor. */
static bool is_excluded(const struct instance *instance, pid_t caller)
{
    struct rlimit own;
    uint64_t limit;
    return instance->shared->has_unmarked_caller || getrlimit(RLIMIT_RSS, &own) < 0 ||
           caller_read_rss_limit(caller, &limit) < 0 || limit < own.rlim_max;
}

void exclude_from_emulation(struct instance *instance, pid_t caller)
{
    struct rlimit limit = {};
    int result = prlimit(caller, RLIMIT_RSS, nullptr, &limit);
    if (result == 0 && limit.rlim_max > 0) {
        limit.rlim_max = MIN(limit.rlim_max - 1, LONG_MAX);
        limit.rlim_cur = MIN(limit.rlim_cur, limit.rlim_max);
        result = prlimit(caller, RLIMIT_RSS, &limit, nullptr);
    }
    instance->shared->has_unmarked_caller |= result < 0 && errno != ESRCH;
}

/* Moves the last component of `operand->path` to `operand->name`. */
static bool split_name(struct operand *operand)
{
    char *end = strchr(operand->path, '\0');
    while (end > operand->path && end[-1] == '/')
        end--;
    char *slash = memrchr(operand->path, '/', end - operand->path);
    char *name = slash ? slash + 1 : operand->path;
    strcpy(operand->name, name);
    *name = '\0';
    return end > name;
}

static bool decode_operands(struct entry_call *call, const struct argument_layout *layout,
                            const uint64_t arguments[])
{
    bool has_fds = layout->fd != NO_ARGUMENT;
    struct operand *source = &call->source, *destination = &call->destination;
    call->is_link = layout->operation == OP_LINK;
    call->flags = layout->flags == NO_ARGUMENT ? 0 : (unsigned)arguments[layout->flags];
    source->start = has_fds ? (int)arguments[layout->fd] : AT_FDCWD;
    destination->start = has_fds ? (int)arguments[layout->values] : AT_FDCWD;
    source->name[0] = '\0';

    unsigned known_flags =
        call->is_link ? AT_SYMLINK_FOLLOW | AT_EMPTY_PATH : RENAME_NOREPLACE | RENAME_EXCHANGE;
    return !(call->flags & ~known_flags) &&
           caller_read_string(call->caller, arguments[layout->path], source->path, PATH_MAX) == 0 &&
           caller_read_string(call->caller, arguments[layout->values + has_fds], destination->path,
                              PATH_MAX) == 0 &&
           split_name(destination) &&
           (call->is_link ? source->path[0] || call->flags & AT_EMPTY_PATH : split_name(source));
}

static int open_operand(const struct entry_call *call, const struct operand *operand)
{
    AUTO_CLOSE int start = operand->path[0] == '/'
                               ? caller_open_file(call->caller, "root", O_PATH)
                               : caller_open_descriptor(call->caller, operand->start);
    const char *relative = operand->path + strspn(operand->path, "/");
    if (start < 0 || !*relative)
        return take_fd(&start);
    return caller_resolve_path(call->caller, start, relative,
                               operand->name[0] || call->flags & AT_SYMLINK_FOLLOW);
}

static bool crosses_mounts(const struct entry_call *call)
{
    if (!call->is_link && call->source.start == call->destination.start &&
        strcmp(call->source.path, call->destination.path) == 0)
        return false;
    AUTO_CLOSE int source = open_operand(call, &call->source);
    AUTO_CLOSE int destination = source < 0 ? -1 : open_operand(call, &call->destination);
    return destination >= 0 && identify_fd(source).mount_id != identify_fd(destination).mount_id;
}

static bool is_on_writable_mount(int fd)
{
    struct statvfs status;
    return fstatvfs(fd, &status) == 0 && !(status.f_flag & ST_RDONLY);
}

static bool does_fence_allow(const struct layers *layers, const char *path)
{
    for (size_t i = 0; i < layers->count; i++) {
        struct access_decision decision;
        path_copy(decision.path, path);
        if (fence_check_canonical(layers->items[i].policy, path, ACCESS_ENTRY, &decision, nullptr))
            return false;
    }
    return true;
}

/* Returns the operand on the host's mount if the caller may change it, and stores the canonical
 * path of its entry. The second lookup rejects a mount of another namespace, which a path through
 * /proc can reach, and a mount that a deny has covered. */
static int open_on_host(const struct entry_call *call, const struct operand *operand,
                        char path[PATH_MAX])
{
    const int flags = OS_OPEN_PATH | O_NOFOLLOW;
    AUTO_CLOSE int resolved = open_operand(call, operand);
    if (resolved < 0 || os_get_fd_path(resolved, path) < 0 || !path_is_normalized(path))
        return -1;
    AUTO_CLOSE int visible = os_open_nofollow(path, flags, 0);
    AUTO_CLOSE int host =
        os_open_by_walk_at(call->instance->fds.host_root, path[1] ? path + 1 : ".", flags, 0);
    struct file_identity identity = identify_fd(resolved);
    bool is_allowed =
        is_same_file(identity, identify_fd(visible)) && is_same_file(identity, identify_fd(host)) &&
        is_on_writable_mount(resolved) && is_on_writable_mount(visible) &&
        (!operand->name[0] ||
         (path_join(path, path, operand->name) == 0 && path_normalize(path, path) == 0)) &&
        does_fence_allow(&call->instance->layers, path);
    return is_allowed ? take_fd(&host) : -1;
}

/* A command may connect to the sockets in its roots, but not to other programs' sockets in a shared
 * temp directory. So no socket may leave one, and no directory, which could contain a socket. Nor
 * may a directory enter one: a descriptor of it would keep the rights of the root. */
static bool may_be_foreign_socket(const struct grants *grants, const char *path)
{
    for (size_t i = 0; i < grants->allows.count; i++) {
        const struct grant *allow = &grants->allows.items[i];
        if (allow->sockets && allow->path[1] && path_is_within(path, allow->path))
            return false;
    }
    for (const char *const *temp = os_get_shared_temp_directories(); *temp; temp++)
        if (path_is_within(path, *temp))
            return true;
    return false;
}

static bool is_socket_or_directory(int directory, const char *name)
{
    mode_t mode = read_identity(directory, name, AT_SYMLINK_NOFOLLOW).mode;
    return S_ISSOCK(mode) || S_ISDIR(mode);
}

/* The caller could exchange the entry after a check of its type, so the kernel checks it again. */
static bool restrict_to_files(const struct entry_call *call, int source, int destination)
{
    if (is_socket_or_directory(source, call->source.name) ||
        (!call->is_link && call->flags & RENAME_EXCHANGE &&
         is_socket_or_directory(destination, call->destination.name)))
        return false;
    if (call->is_link || landlock_get_abi() < ABI_REFER)
        return true;
    AUTO_CLOSE int ruleset = ruleset_create_for_file_renames(source, destination, nullptr);
    return ruleset >= 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           ruleset_enforce(ruleset, nullptr) == 0;
}

/* A descriptor of a renamed file stays on its former mount, which revoking `path` does not affect.
 */
static void record_destination(const struct instance *instance, const char *path)
{
    struct shared_state *shared = instance->shared;
    const struct grant *allow = find_containing_grant(&instance->layers.grants.allows, path);
    const char *directory = allow ? allow->path : "/";
    FOR_EACH_STRING (recorded, shared->destinations, shared->destinations_size)
        if (path_is_within(directory, recorded))
            return;
    if (shared->destinations_size + strlen(directory) >= sizeof shared->destinations) {
        directory = "/";
        shared->destinations_size = 0;
    }
    strcpy(shared->destinations + shared->destinations_size, directory);
    shared->destinations_size += strlen(directory) + 1;
}

/* In the caller's mount namespace, the kernel also refuses to rename its mount points and pins. */
static int become_caller(const struct entry_call *call)
{
    struct credentials own, caller;
    AUTO_CLOSE int mount_namespace = caller_open_file(call->caller, "ns/mnt", O_RDONLY);
    if (mount_namespace < 0 || namespace_enter(call->instance->fds.user_namespace, nullptr) < 0 ||
        namespace_enter(mount_namespace, nullptr) < 0 || credentials_init(&own) < 0 ||
        credentials_read_caller(call->caller, &own, &caller) < 0)
        return -1;
    return credentials_switch(&own, &caller);
}

static int perform_call(const void *context, struct error *)
{
    struct entry_call *call = (struct entry_call *)context;
    const struct grants *grants = &call->instance->layers.grants;
    char source_path[PATH_MAX], destination_path[PATH_MAX], link[32];
    if (become_caller(call) < 0)
        return -1;
    AUTO_CLOSE int source = open_on_host(call, &call->source, source_path);
    AUTO_CLOSE int destination = open_on_host(call, &call->destination, destination_path);
    if (source < 0 || destination < 0 ||
        !notification_is_pending(call->listener, call->notification))
        return -1;
    bool is_exchange = !call->is_link && call->flags & RENAME_EXCHANGE;
    if ((may_be_foreign_socket(grants, source_path) ||
         may_be_foreign_socket(grants, destination_path)) &&
        !restrict_to_files(call, source, destination))
        return -1;

    if (!call->is_link)
        record_destination(call->instance, destination_path);
    if (is_exchange)
        record_destination(call->instance, source_path);
    snprintf(link, sizeof link, "/proc/self/fd/%d", source);
    const char *name = call->destination.name;
    int result = call->is_link
                     ? linkat(AT_FDCWD, link, destination, name, AT_SYMLINK_FOLLOW)
                     : renameat2(source, call->source.name, destination, name, call->flags);
    call->instance->shared->call_errno = result < 0 ? errno : 0;
    return 0;
}

void emulate_entry_call(struct instance *instance, int listener, const struct seccomp_notif *call,
                        const struct argument_layout *layout, const uint64_t arguments[])
{
    struct entry_call entry_call;
    entry_call.instance = instance;
    entry_call.listener = listener;
    entry_call.notification = call;
    entry_call.caller = (pid_t)call->pid;
    if (!instance->has_failed && decode_operands(&entry_call, layout, arguments) &&
        crosses_mounts(&entry_call) && !is_excluded(instance, entry_call.caller))
        run_in_worker(perform_call, &entry_call, nullptr);
}
