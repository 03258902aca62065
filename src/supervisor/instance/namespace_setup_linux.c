/* Creates an instance's namespaces: see namespace_setup.h. */
#include "supervisor/instance/namespace_setup.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/os.h"
#include "base/path.h"
#include "sandbox/linux/capabilities.h"
#include "sandbox/linux/namespaces.h"
#include "sandbox/process/worker.h"
#include "supervisor/instance/fd_store.h"
#include "supervisor/instance/file_identity.h"

constexpr unsigned CLONE_FLAGS = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE;
constexpr int ID_MAP_SIZE_MAX = 4096;

struct setup {
    struct namespace_request request;
    int outer_root; /* a detached copy of the outer instance's root tmpfs, or -1 */
};

int namespace_enter(int fd, struct error *err)
{
    return fd >= 0 && setns(fd, 0) < 0 ? fail_unavailable_errno(err, "cannot enter a namespace")
                                       : 0;
}

static int store_path(const char *path, int flags, enum fd_kind kind, struct error *err)
{
    return fd_store_put(open(path, flags | O_CLOEXEC), kind) < 0
               ? fail_unavailable_errno(err, "cannot open %s", path)
               : 0;
}

/* Maps each id of this namespace to itself in that of `pid`. `name` is uid_map or gid_map. */
static int copy_id_map(pid_t pid, const char *name)
{
    AUTO_BUFFER struct string_buffer own = {}, copy = {};
    char path[48];
    snprintf(path, sizeof path, "/proc/self/%s", name);
    if (read_file_at(AT_FDCWD, path, ID_MAP_SIZE_MAX, &own) < 0)
        return -1;
    for (char *rest = own.data, *line; (line = strsep(&rest, "\n")) && *line;) {
        unsigned long first = strtoul(line, &line, 10);
        (void)strtoul(line, &line, 10);
        buffer_printf(&copy, "%lu %lu %lu\n", first, first, strtoul(line, nullptr, 10));
    }
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd < 0 || copy.failed ? -1 : write_all(fd, copy.data, copy.length);
}

static int do_nothing(const void *, struct error *)
{
    return 0;
}

/* Root keeps its capabilities over other users' files only if their ids are mapped, which only a
 * process in the parent namespace can do. A zombie keeps the new namespace accessible. */
static int enter_user_namespace_with_all_ids(struct error *err)
{
    CLEANUP(worker_reap) pid_t pid;
    if (worker_run(CLONE_NEWUSER, do_nothing, nullptr, &pid, err) < 0)
        return -1;
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/ns/user", pid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || copy_id_map(pid, "uid_map") < 0 || copy_id_map(pid, "gid_map") < 0)
        return fail_unavailable_errno(err, "cannot map the ids of a nested user namespace");
    return namespace_enter(fd, err);
}

/* A nested run has no capability, and gains them only in a child of its own user namespace. */
static int create_user_namespace(const struct namespace_request *request, struct error *err)
{
    bool is_privileged = has_capability(CAP_SYS_ADMIN);
    if (is_privileged && request->outer_mount_namespace < 0)
        return 0;
    if (namespace_enter(request->outer_user_namespace, err) < 0 ||
        (is_privileged && geteuid() == 0 ? enter_user_namespace_with_all_ids(err)
                                         : enter_new_user_namespace(err)) < 0)
        return -1;
    return store_path("/proc/self/ns/user", O_RDONLY, FD_USER_NAMESPACE, err);
}

/* Recreates the host's top-level entry `name` in the cwd. */
static int mirror_entry(const char *name, bool is_populated, struct error *err)
{
    char source[PATH_MAX], target[PATH_MAX];
    path_join(source, "/", name);
    mode_t mode = read_identity(AT_FDCWD, source, AT_SYMLINK_NOFOLLOW).mode;
    int result = 0;
    if (!is_populated && S_ISLNK(mode))
        result = path_read_link(target, source) < 0 ? -1 : symlink(target, name);
    else if (!is_populated)
        result = S_ISDIR(mode) || !mode ? mkdir(name, 0755) : mknod(name, S_IFREG | 0644, 0);
    if (result == 0 && !S_ISLNK(mode)) {
        AUTO_CLOSE int tree = open_tree(AT_FDCWD, source, CLONE_FLAGS | AT_NO_AUTOMOUNT);
        result = tree < 0 ? -1 : move_mount(tree, "", AT_FDCWD, name, MOVE_MOUNT_F_EMPTY_PATH);
    }
    return result < 0 && errno != ENOENT ? fail_unavailable_errno(err, "cannot mount %s", source)
                                         : 0;
}

/* A device outside /dev would be writable, since neither a read-only mount nor the loosened
 * Landlock ruleset prevents that. */
static int mirror_top_level(int root, bool is_populated, struct error *err)
{
    AUTO_DIR DIR *entries = opendir("/");
    if (!entries || fchdir(root) < 0)
        return fail_unavailable_errno(err, "cannot list the root directory");
    for (const struct dirent *entry; (entry = read_directory_entry(entries));)
        if (strcmp(entry->d_name, "dev") != 0 && mirror_entry(entry->d_name, is_populated, err) < 0)
            return -1;
    if (errno || tree_set_attributes(root, "", (struct mount_attr){.attr_set = MOUNT_ATTR_NODEV}))
        return fail_unavailable_errno(err, "cannot copy the root directory");
    if (mirror_entry("dev", is_populated, err) < 0)
        return -1;
    if (tree_set_attributes(root, "", (struct mount_attr){.attr_set = MOUNT_ATTR_RDONLY}) < 0)
        return fail_unavailable_errno(err, "cannot make the mounts read-only");
    return 0;
}

int change_root(int fd)
{
    return fchdir(fd) < 0 || chroot(".") < 0 ? -1 : chdir("/");
}

/* Entering a namespace selects the topmost mount on its root, which differs from "/" in a chroot.
 * Returns that root as a private mount, and stays in the chroot. */
static int open_namespace_root(void)
{
    AUTO_CLOSE int own_root = open("/", OS_OPEN_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int namespace = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    if (own_root < 0 || namespace < 0 || setns(namespace, CLONE_NEWNS) < 0 ||
        tree_set_attributes(AT_FDCWD, "/", (struct mount_attr){.propagation = MS_PRIVATE}) < 0)
        return -1;
    AUTO_CLOSE int root = open("/", OS_OPEN_DIRECTORY | O_CLOEXEC);
    return change_root(own_root) < 0 ? -1 : take_fd(&root);
}

/* A mount on "/" does not change this process's root directory until it enters the namespace. */
static int create_root(const struct setup *setup, struct error *err)
{
    AUTO_CLOSE int old_root = open_namespace_root();
    if (old_root < 0)
        return fail_unavailable_errno(err, "cannot open the root of a mount namespace");
    int hidden = fd_store_put(tree_create_tmpfs(), FD_HIDDEN_DIRECTORY);
    int root = fd_store_put(setup->request.allows_all ? open_tree(AT_FDCWD, "/", CLONE_FLAGS)
                            : setup->outer_root >= 0  ? setup->outer_root
                                                      : tree_create_tmpfs(),
                            FD_ROOT);
    if (hidden < 0 || root < 0)
        return fail_unavailable_errno(err, "cannot copy the mount of /");
    if (tree_attach(hidden, old_root) < 0 || tree_attach(root, hidden) < 0)
        return fail_unavailable_errno(err, "cannot mount the root directory");
    return setup->request.allows_all ? 0 : mirror_top_level(root, setup->outer_root >= 0, err);
}

static int create_in_worker(const void *context, struct error *err)
{
    const struct setup *setup = context;
    if (create_user_namespace(&setup->request, err) < 0 || enter_new_mount_namespace(err) < 0 ||
        create_root(setup, err) < 0 ||
        store_path("/proc/self/ns/mnt", O_RDONLY, FD_MOUNT_NAMESPACE, err) < 0 ||
        namespace_enter(fd_store_find(FD_MOUNT_NAMESPACE), err) < 0)
        return -1;
    return store_path("/proc/self/mountinfo", O_RDONLY, FD_MOUNT_INFO, err);
}

/* The outer run's Landlock ruleset allows writes only below its root tmpfs, so a nested instance
 * must use the same one. Stores -1 if the outer instance has the host's root directory. */
static int clone_outer_root(const void *context, struct error *err)
{
    struct setup *setup = (struct setup *)context;
    struct file_identity host_root = read_identity(AT_FDCWD, "/", 0);
    if (namespace_enter(setup->request.outer_user_namespace, err) < 0 ||
        namespace_enter(setup->request.outer_mount_namespace, err) < 0)
        return -1;
    if (is_same_file(host_root, read_identity(AT_FDCWD, "/", 0)))
        return 0;
    setup->outer_root = open_tree(AT_FDCWD, "/", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
    return setup->outer_root < 0 ? fail_unavailable_errno(err, "cannot copy the mount of /") : 0;
}

int namespaces_create(const struct namespace_request *request, struct error *err)
{
    struct setup setup = {*request, .outer_root = -1};
    if (request->outer_mount_namespace >= 0 && run_in_worker(clone_outer_root, &setup, err) < 0)
        return -1;
    /* Otherwise root would own the worker's uid_map. */
    prctl(PR_SET_DUMPABLE, 1, 0, 0, 0);
    int result = run_in_worker(create_in_worker, &setup, err);
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
    return result;
}

int namespaces_get_fds(struct instance_fds *fds, struct error *err)
{
    *fds = (struct instance_fds){
        .user_namespace = fd_store_find(FD_USER_NAMESPACE),
        .mount_namespace = fd_store_find(FD_MOUNT_NAMESPACE),
        .root = fd_store_find(FD_ROOT),
        .hidden_directory = fd_store_find(FD_HIDDEN_DIRECTORY),
        .mount_info = fd_store_find(FD_MOUNT_INFO),
        .host_root = open("/", OS_OPEN_DIRECTORY | O_CLOEXEC),
    };
    return fds->host_root < 0 ? fail_errno(err, "cannot open the root directory") : 0;
}
