#include <linux/openat2.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "base/clone.h"
#include "base/file.h"
#include "base/open_nofollow.h"
#include "base/os.h"
#include "base/path.h"

const int OS_OPEN_PATH = O_PATH;
const int OS_OPEN_DIRECTORY = O_PATH | O_DIRECTORY;
/* The kernel's O_LARGEFILE on x86 or Arm, which F_GETFL returns but 64-bit glibc defines as 0. */
#define KERNEL_LARGEFILE_BITS 0500000
/* O_SYNC includes O_DSYNC, and O_TMPFILE includes O_DIRECTORY. */
const int OS_OPEN_KNOWN_FLAGS = O_ACCMODE | O_APPEND | O_ASYNC | O_CLOEXEC | O_CREAT | O_EXCL |
                                O_NOCTTY | O_NOFOLLOW | O_NONBLOCK | O_SYNC | O_TRUNC | O_DIRECT |
                                O_NOATIME | O_PATH | O_TMPFILE | KERNEL_LARGEFILE_BITS;

const char *const OS_DEVICES[] = {"/dev/null",   "/dev/zero",    "/dev/full",
                                  "/dev/random", "/dev/urandom", "/dev/tty",
                                  "/dev/ptmx",   "/dev/pts",     nullptr};

/* Not all of /run/systemd/resolve or /run/systemd: their other sockets accept commands. */
const char *const OS_SERVICE_SOCKETS[] = {
    "/dev/log",
    "/run/systemd/journal/dev-log",
    "/run/systemd/journal/socket",
    "/run/systemd/journal/stdout",
    "/run/systemd/resolve/io.systemd.Resolve",
    "/run/systemd/userdb",
    "/run/nscd/socket",
    "/run/nslcd/socket",
    "/run/avahi-daemon/socket",
    "/var/lib/sss/pipes/nss",
    nullptr,
};

const char OS_REVEAL_COMMAND[] = "xdg-open";

const char *const *os_get_shared_temp_directories(void)
{
    static const char *const directories[] = {"/tmp", "/dev/shm", nullptr};
    return directories;
}

static int open_with_resolve_flags(const char *path, int flags, mode_t mode, unsigned resolve)
{
    /* Unlike open(), openat2() rejects a nonzero mode unless it creates a file. */
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    struct open_how how = {
        .flags = (unsigned)flags | O_CLOEXEC,
        .mode = creates ? mode & 07777 : 0,
        .resolve = resolve,
    };
    return (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));
}

/* openat2() fails with ENOSYS on old kernels, and with EPERM under old container profiles. */
static bool is_openat2_unavailable(void)
{
    return errno == ENOSYS || errno == EPERM;
}

int os_open_nofollow(const char *path, int flags, mode_t mode)
{
    if (!os_walk_is_preferred()) {
        int fd = open_with_resolve_flags(path, flags, mode, RESOLVE_NO_SYMLINKS);
        if (fd >= 0 || !is_openat2_unavailable())
            return fd;
    }
    return os_open_by_walk(path, flags, mode);
}

int os_open_cached(const char *path, int flags, bool follow)
{
    int fd = open_with_resolve_flags(path, flags, 0,
                                     RESOLVE_CACHED | (follow ? 0 : RESOLVE_NO_SYMLINKS));
    if (fd < 0 && (is_openat2_unavailable() || errno == EINVAL))
        errno = EAGAIN;
    return fd;
}

constexpr int PROBE_STACK_SIZE = 32 * 1024;

struct mount_probe {
    char *const *paths;
    size_t count;
    volatile size_t completed_count;
    volatile int start_errno;
    struct itimerspec timeout;
    alignas(16) char stacks[2][PROBE_STACK_SIZE];
};

/* These share the caller's memory, so they may only make raw system calls. */
#define IN_SHARED_MEMORY __attribute__((no_sanitize("address", "thread")))

/* Runs `function` as a process and waits for it. That is cheap in a large host, and sends it no
 * SIGCHLD. */
IN_SHARED_MEMORY static void run_process(int (*function)(void *), struct mount_probe *probe,
                                         int stack)
{
    pid_t pid =
        __clone(function, probe->stacks[stack] + PROBE_STACK_SIZE, CLONE_VM | CLONE_VFORK, probe);
    if (pid < 0)
        probe->start_errno = errno;
    else
        syscall(SYS_wait4, pid, nullptr, __WCLONE, nullptr);
}

IN_SHARED_MEMORY static int stat_paths(void *argument)
{
    struct mount_probe *probe = argument;
    struct statx status;

    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    for (; probe->completed_count < probe->count; probe->completed_count++)
        syscall(SYS_statx, AT_FDCWD, probe->paths[probe->completed_count], 0, STATX_TYPE, &status);
    return 0;
}

/* A process that is blocked in FUSE may be unkillable. This intermediate process waits for it, and
 * is killed on timeout instead, which resumes the caller. */
IN_SHARED_MEMORY static int wait_with_timeout(void *argument)
{
    static const struct sigevent kill_event = {.sigev_notify = SIGEV_SIGNAL,
                                               .sigev_signo = SIGKILL};
    struct mount_probe *probe = argument;
    int timer = 0;

    /* A process that blocks permanently must not keep the caller's pipes open. */
    syscall(SYS_close_range, 0, ~0u, 0);
    syscall(SYS_timer_create, CLOCK_MONOTONIC, &kill_event, &timer);
    syscall(SYS_timer_settime, timer, 0, &probe->timeout, nullptr);
    run_process(stat_paths, probe, 1);
    return 0;
}

/* Uses processes, because a blocked thread would prevent its process from exiting. */
long os_probe_paths(char *const paths[], size_t count, int timeout_ms)
{
    sigset_t all, previous;

    /* Shared, because Valgrind implements these clones with fork(). */
    struct mount_probe *probe =
        mmap(nullptr, sizeof(*probe), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (probe == MAP_FAILED)
        return -1;
    probe->paths = paths;
    probe->count = count;
    probe->timeout.it_value = (struct timespec){timeout_ms / 1000, timeout_ms % 1000 * 1000000L};

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    run_process(wait_with_timeout, probe, 0);
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);

    long completed_count = (long)probe->completed_count;
    int start_errno = probe->start_errno;
    /* After a timeout, the child may still use its stack until SIGKILL is delivered. */
    if (start_errno || (size_t)completed_count == count)
        munmap(probe, sizeof(*probe));
    errno = start_errno;
    return start_errno ? -1 : completed_count;
}

/* realpath() walks from the root again for each component. Most paths have no symlink, which one
 * openat2() confirms. */
char *os_resolve_path(const char *path, char out[PATH_MAX])
{
    if (path_is_normalized(path)) {
        AUTO_CLOSE int fd = open_with_resolve_flags(path, O_PATH, 0, RESOLVE_NO_SYMLINKS);
        if (fd >= 0)
            return memmove(out, path, strlen(path) + 1);
        if (errno == ENOENT || errno == ENOTDIR)
            return nullptr;
    }
    return realpath(path, out);
}

int os_get_fd_path(int fd, char out[PATH_MAX])
{
    char link[48];

    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    return path_read_link(out, link);
}

int os_get_executable_path(char out[PATH_MAX])
{
    char launcher[PATH_MAX];

    if (path_read_link(out, "/proc/self/exe") < 0)
        return -1;
    bool has_launcher = path_resolve_install_relative(launcher, out, MRW_PROGRAM_TO_LAUNCHER,
                                                      MRW_LAUNCHER_TO_PROGRAM);
    return has_launcher ? path_copy(out, launcher) : 0;
}

int os_rename_exclusive(int directory, const char *from, const char *to)
{
    if (renameat2(directory, from, directory, to, RENAME_NOREPLACE) == 0)
        return 0;
    /* NFS lacks RENAME_NOREPLACE. */
    if (errno != EINVAL || linkat(directory, from, directory, to, 0) < 0)
        return -1;
    return unlinkat(directory, from, 0);
}

static int copy_attribute(int from, int to, const char *name, char value[XATTR_SIZE_MAX])
{
    ssize_t size = fgetxattr(from, name, value, XATTR_SIZE_MAX);
    return size < 0 ? -1 : fsetxattr(to, name, value, size, 0);
}

int os_copy_attributes(int from, int to)
{
    static const char acl_name[] = "system.posix_acl_access";
    bool has_acl = false;

    /* An ACL inherited from the directory would grant what the old file did not. */
    if (fgetxattr(to, acl_name, nullptr, 0) > 0 && fremovexattr(to, acl_name) < 0)
        return -1;
    ssize_t length = flistxattr(from, nullptr, 0);
    if (length <= 0)
        return length == 0 || errno == ENOTSUP ? 0 : -1;

    AUTO_FREE char *names = malloc(XATTR_LIST_MAX + XATTR_SIZE_MAX);
    if (!names || (length = flistxattr(from, names, XATTR_LIST_MAX)) < 0)
        return -1;
    char *value = names + XATTR_LIST_MAX;
    for (const char *name = names; name < names + length; name += strlen(name) + 1) {
        /* write(2) clears a file's capabilities, so a replacement omits them too. */
        if (strcmp(name, "security.capability") == 0)
            continue;
        if (strcmp(name, acl_name) == 0)
            has_acl = true;
        else if (copy_attribute(from, to, name, value) < 0 &&
                 strncmp(name, "security.", strlen("security.")) != 0)
            return -1;
    }
    /* The ACL is last, since it may remove the write permission that the others require. */
    return has_acl ? copy_attribute(from, to, acl_name, value) : 0;
}

static bool is_id_mapped(unsigned id, const char *map_path)
{
    constexpr unsigned overflow_id = 65534;
    AUTO_BUFFER struct string_buffer map = {};

    /* The overflow id is unambiguous only where the map covers all 2^32 - 1 ids. */
    return id != overflow_id || (read_file_at(AT_FDCWD, map_path, PATH_MAX, &map) == 0 &&
                                 strstr(map.data, "4294967295"));
}

bool os_owner_is_mapped(const struct stat *status)
{
    return is_id_mapped(status->st_uid, "/proc/self/uid_map") &&
           is_id_mapped(status->st_gid, "/proc/self/gid_map");
}

struct timespec os_get_mtime(const struct stat *status)
{
    return status->st_mtim;
}

struct timespec os_get_ctime(const struct stat *status)
{
    return status->st_ctim;
}

int file_id_format(const char *path, char out[FILE_ID_SIZE])
{
    struct statx status;

    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_BTIME, &status) < 0)
        return -1;
    if (status.stx_mask & STATX_BTIME)
        snprintf(out, FILE_ID_SIZE, "%llx-%llx.%x", status.stx_ino, status.stx_btime.tv_sec,
                 status.stx_btime.tv_nsec);
    else
        snprintf(out, FILE_ID_SIZE, "%llx-%x:%x", status.stx_ino, status.stx_dev_major,
                 status.stx_dev_minor);
    return 0;
}
