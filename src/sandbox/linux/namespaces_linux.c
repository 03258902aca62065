/* Creates and inspects namespaces: see namespaces.h. */
#include "sandbox/linux/namespaces.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/os.h"

#define GET_MOUNT_NAMESPACE_ID _IOR(0xb7, 5, uint64_t)

static int write_proc_file(int proc_fd, const char *name, const char *text)
{
    AUTO_CLOSE int fd = openat(proc_fd, name, O_WRONLY | O_CLOEXEC);
    return fd < 0 ? -1 : write_all(fd, text, strlen(text));
}

int enter_new_user_namespace(struct error *err)
{
    char uid_map[32], gid_map[32];
    snprintf(uid_map, sizeof uid_map, "%u %u 1", geteuid(), geteuid());
    snprintf(gid_map, sizeof gid_map, "%u %u 1", getegid(), getegid());
    AUTO_CLOSE int proc_fd = open("/proc/self", OS_OPEN_DIRECTORY | O_CLOEXEC);
    if (proc_fd < 0)
        return fail_unavailable_errno(err, "cannot open /proc/self");
    if (unshare(CLONE_NEWUSER) < 0)
        return fail_unavailable_errno(err, "cannot create a user namespace");
    /* The kernel accepts gid_map from an unprivileged process only after setgroups is denied. */
    if (write_proc_file(proc_fd, "uid_map", uid_map) == 0 &&
        write_proc_file(proc_fd, "setgroups", "deny") == 0 &&
        write_proc_file(proc_fd, "gid_map", gid_map) == 0)
        return 0;
    fail_unavailable_errno(err, "cannot map the uid in a user namespace");
    return hint(err, "`--provider landlock` requires no namespace");
}

int enter_new_mount_namespace(struct error *err)
{
    if (unshare(CLONE_NEWNS) < 0)
        return fail_unavailable_errno(err, "cannot create a mount namespace");
    /* Otherwise a clone would propagate mounts to the parent namespace. MS_SLAVE is insufficient:
     * file systems that the parent namespace mounts later would appear writable. */
    if (tree_set_attributes(AT_FDCWD, "/", (struct mount_attr){.propagation = MS_PRIVATE}) < 0)
        return fail_unavailable_errno(err, "cannot change mounts in a new namespace");
    return 0;
}

int tree_clone_read_only(int fd)
{
    AUTO_CLOSE int tree =
        open_tree(fd, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);
    struct mount_attr attributes = {.attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV};
    return tree < 0 || tree_set_attributes(tree, "", attributes) < 0 ? -1 : take_fd(&tree);
}

int tree_attach(int tree, int target)
{
    return move_mount(tree, "", target, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

int tree_set_attributes(int directory, const char *path, struct mount_attr attributes)
{
    return mount_setattr(directory, path, AT_EMPTY_PATH | AT_RECURSIVE, &attributes,
                         sizeof attributes);
}

int tree_create_tmpfs(void)
{
    AUTO_CLOSE int context = fsopen("tmpfs", FSOPEN_CLOEXEC);
    if (context < 0 || fsconfig(context, FSCONFIG_SET_STRING, "mode", "755", 0) < 0 ||
        fsconfig(context, FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) < 0)
        return -1;
    return fsmount(context, FSMOUNT_CLOEXEC, 0);
}

uint64_t mount_namespace_get_id(int fd)
{
    uint64_t id;
    struct stat status;
    if (ioctl(fd, (int)GET_MOUNT_NAMESPACE_ID, &id) == 0)
        return id;
    return fstat(fd, &status) == 0 ? status.st_ino : 0;
}

static uint64_t read_namespace_id(int directory, const char *path)
{
    AUTO_CLOSE int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? 0 : mount_namespace_get_id(fd);
}

uint64_t process_get_mount_namespace_id(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/ns/mnt", pid);
    return read_namespace_id(AT_FDCWD, path);
}

/* Returns the directory of a thread of `process` that is in the namespace `id`, or -1. */
static int open_live_thread(int process, uint64_t id)
{
    uint64_t actual = read_namespace_id(process, "ns/mnt");
    if (actual || errno != ENOENT)
        return actual == id ? fcntl(process, F_DUPFD_CLOEXEC, 0) : -1;

    /* The main thread has exited. */
    int tasks_fd = openat(process, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_DIR DIR *tasks = open_directory_stream(tasks_fd);
    for (const struct dirent *entry; tasks && (entry = read_directory_entry(tasks));) {
        AUTO_CLOSE int task = openat(tasks_fd, entry->d_name, OS_OPEN_DIRECTORY | O_CLOEXEC);
        if (task >= 0 && read_namespace_id(task, "ns/mnt") == id)
            return take_fd(&task);
    }
    return -1;
}

int mount_namespace_visit_processes(uint64_t id, process_visitor *visit, void *context)
{
    int proc_fd = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (proc_fd < 0)
        return -1;
    AUTO_DIR DIR *processes = open_directory_stream(proc_fd);
    pid_t self = getpid();
    for (const struct dirent *entry; processes && (entry = read_directory_entry(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, nullptr, 10);
        if (pid <= 0 || pid == self)
            continue;
        AUTO_CLOSE int process = openat(proc_fd, entry->d_name, OS_OPEN_DIRECTORY | O_CLOEXEC);
        AUTO_CLOSE int thread = process < 0 ? -1 : open_live_thread(process, id);
        if (thread < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
            return -1;
        if (thread >= 0 && !visit(pid, thread, context))
            return 0;
    }
    return errno ? -1 : 0;
}
