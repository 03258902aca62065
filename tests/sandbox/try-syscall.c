/* try-syscall PATH ACTION...
 *
 * Makes system calls that standard utilities do not expose, and prints "ACTION=ok" or
 * "ACTION=ERRNO" for each. "ACTION=absent" means that the architecture lacks the ABI. */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/xattr.h>

#include "base/cleanup.h"
#include "sandbox/linux/landlock_ruleset.h"
#include "sandbox/linux/syscall_table.h"

/* The tests check for the MODE and TIMESTAMP that the actions set. */
constexpr int MODE = 0751;
constexpr int TIMESTAMP = 1000000000;
constexpr int ABI_ABSENT = -2;
constexpr int RACE_CALL_COUNT = 20000;

static const char *path;
static const struct timespec times[2] = {{TIMESTAMP, 5000}, {TIMESTAMP, 5000}};

#define ACTION(name) static long name(__attribute__((unused)) int fd)

/* Metadata. `fd` is `path`, open for reading. */

ACTION(call_chmod)
{
    return chmod(path, MODE);
}

ACTION(call_fchmod)
{
    return fchmod(fd, MODE);
}

ACTION(call_fchmodat2)
{
    return syscall(NR_FCHMODAT2, AT_FDCWD, path, MODE, AT_SYMLINK_NOFOLLOW);
}

static int chmod_fd_link(const char *directory, int fd)
{
    char link[64];
    snprintf(link, sizeof link, "%s/%d", directory, dup2(fd, 99));
    return chmod(link, MODE);
}

ACTION(chmod_proc_self)
{
    return chmod_fd_link("/proc/self/fd", fd);
}

ACTION(chmod_dev_fd)
{
    return chmod_fd_link("/dev/fd", fd);
}

ACTION(call_chown)
{
    return chown(path, getuid(), -1);
}

ACTION(call_fchown)
{
    return fchown(fd, -1, getgid());
}

ACTION(call_fchownat)
{
    return fchownat(fd, "", getuid(), getgid(), AT_EMPTY_PATH);
}

ACTION(call_utimensat)
{
    return utimensat(AT_FDCWD, path, times, 0);
}

ACTION(call_futimens)
{
    return futimens(fd, times);
}

ACTION(call_setxattr)
{
    return setxattr(path, "user.new", "value", 5, 0);
}

ACTION(call_fsetxattr)
{
    return fsetxattr(fd, "user.new", "value", 5, 0);
}

ACTION(call_setxattrat)
{
    const struct {
        uint64_t value;
        uint32_t size, flags;
    } packed = {(uintptr_t)"value", 5, 0};
    return syscall(NR_SETXATTRAT, AT_FDCWD, path, 0, "user.new", &packed, sizeof packed);
}

ACTION(call_removexattr)
{
    return removexattr(path, "user.new");
}

ACTION(call_setflags)
{
    int flags;
    if (ioctl(fd, FS_IOC_GETFLAGS, &flags) < 0)
        return -1;
    flags |= FS_NODUMP_FL;
    return ioctl(fd, FS_IOC_SETFLAGS, &flags);
}

ACTION(call_fssetxattr)
{
    struct fsxattr attributes = {.fsx_xflags = FS_XFLAG_NODUMP};
    return ioctl(fd, FS_IOC_FSSETXATTR, &attributes);
}

ACTION(call_file_setattr)
{
    const uint64_t attributes[3] = {FS_XFLAG_NODUMP};
    return syscall(NR_FILE_SETATTR, AT_FDCWD, path, attributes, sizeof attributes, 0);
}

/* Prints the metadata that the actions above can modify, except ctime. */
ACTION(print_metadata)
{
    struct stat status;
    char value[16] = "";
    int flags = 0;
    if (fstat(fd, &status) < 0)
        return -1;
    fgetxattr(fd, "user.new", value, sizeof value - 1);
    ioctl(fd, FS_IOC_GETFLAGS, &flags);
    return printf("%o %u:%u %lld.%09ld '%s' %x %lld ", status.st_mode, status.st_uid, status.st_gid,
                  (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec, value, flags,
                  (long long)status.st_size);
}

ACTION(chmod_anonymous)
{
    int pipe_fds[2];
    return pipe(pipe_fds) < 0 || fchmod(pipe_fds[0], MODE) < 0 ? -1
                                                               : fchmod(memfd_create("a", 0), MODE);
}

ACTION(chmod_bad_address)
{
    return syscall(SYS_fchmodat, AT_FDCWD, 1, MODE);
}

/* Truncation without opening for writing. */

ACTION(call_truncate)
{
    return truncate(path, 1);
}

ACTION(call_open_trunc)
{
    return open(path, O_RDONLY | O_TRUNC);
}

ACTION(call_openat2_trunc)
{
    struct open_how how = {.flags = O_RDONLY | O_TRUNC};
    return syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
}

/* Makes system call `number` through the i386 ABI of x86-64. Pointers must be below 4 GiB. */

static long call_i386(long number, long first, long second, long third)
{
#ifdef __x86_64__
    long result;
    __asm__ volatile("int $0x80"
                     : "=a"(result)
                     : "a"(number), "b"(first), "c"(second), "d"(third)
                     : "memory", "r8", "r9", "r10", "r11");
    errno = -(int)result;
    return (int)result < 0 ? -1 : 0;
#else
    (void)number, (void)first, (void)second, (void)third;
    return ABI_ABSENT;
#endif
}

static long copy_to_low_memory(const void *data, size_t size)
{
    static char *next;
    if (!next)
        next = mmap((void *)0x10000000, 1 << 16, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    next = mempcpy(next, data, size);
    return (long)(next - size);
}

ACTION(call_i386_chmod)
{
    return call_i386(15, copy_to_low_memory(path, strlen(path) + 1), MODE, 0);
}

ACTION(call_i386_chown16)
{
    return call_i386(182, copy_to_low_memory(path, strlen(path) + 1), 0xffff, getgid());
}

ACTION(call_i386_utimes)
{
    const int32_t times32[4] = {TIMESTAMP, 5, TIMESTAMP, 5};
    return call_i386(271, copy_to_low_memory(path, strlen(path) + 1),
                     copy_to_low_memory(times32, sizeof times32), 0);
}

ACTION(call_i386_utime)
{
    const int32_t times32[2] = {TIMESTAMP, TIMESTAMP};
    return call_i386(30, copy_to_low_memory(path, strlen(path) + 1),
                     copy_to_low_memory(times32, sizeof times32), 0);
}

ACTION(create_i386_socket)
{
    return call_i386(359, AF_INET, SOCK_DGRAM, 0);
}

ACTION(call_i386_socketcall)
{
    const int32_t arguments[3] = {AF_INET, SOCK_DGRAM, 0};
    return call_i386(102, 1, copy_to_low_memory(arguments, sizeof arguments), 0);
}

/* Terminal input injection. `fd` is not a terminal, so these fail with ENOTTY unless a seccomp
 * filter rejects them. */

ACTION(call_tiocsti)
{
    return ioctl(fd, TIOCSTI, "x");
}

ACTION(call_tiocsti_high_bits)
{
    return syscall(SYS_ioctl, fd, TIOCSTI | UINT64_C(1) << 32, "x");
}

ACTION(call_tioclinux)
{
    return ioctl(fd, TIOCLINUX, "x");
}

ACTION(call_i386_tiocsti)
{
    return call_i386(54, fd, TIOCSTI, copy_to_low_memory("x", 1));
}

/* seccomp filters an x32 call before the kernel checks whether that ABI is enabled. */
ACTION(call_x32_tiocsti)
{
    return call_i386(20, 0, 0, 0) == ABI_ABSENT
               ? ABI_ABSENT
               : syscall(0x40000000 | 514, fd, TIOCSTI, copy_to_low_memory("x", 1));
}

/* Operations that could bypass the seccomp filter or the mount namespace. */

ACTION(create_io_uring)
{
    return syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0});
}

ACTION(create_listener)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                   &(struct sock_fprog){1, &allow});
}

ACTION(create_user_namespace)
{
    return unshare(CLONE_NEWUSER);
}

ACTION(reset_nesting_marker)
{
    return setrlimit(RLIMIT_RSS, &(struct rlimit){1, 1});
}

/* Sockets. A `path` that starts with @ is abstract. */

static int call_with_unix_socket(int (*call)(int, const struct sockaddr *, socklen_t))
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    if (path[0] == '@')
        address.sun_path[0] = '\0';
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    return fd < 0 || call(fd, (struct sockaddr *)&address, sizeof address) < 0 ? -1 : fd;
}

ACTION(connect_unix)
{
    return call_with_unix_socket(
        (int (*)(int, const struct sockaddr *, socklen_t))(void (*)(void))connect);
}

ACTION(listen_unix)
{
    int listener = call_with_unix_socket(
        (int (*)(int, const struct sockaddr *, socklen_t))(void (*)(void))bind);
    return listener < 0 ? -1 : listen(listener, SOMAXCONN);
}

ACTION(create_inet_socket)
{
    return socket(AF_INET, SOCK_STREAM, 0);
}

ACTION(create_inet6_socket)
{
    return socket(AF_INET6, SOCK_DGRAM, 0);
}

ACTION(wait_for_signal)
{
    return pause();
}

ACTION(print_abi)
{
    return printf("%d ", landlock_get_abi());
}

/* One thread calls chmod() on `racing_path` while another alternates it between "a" and `path`. The
 * action fails unless chmod() both succeeded and was denied. */

static char racing_path[PATH_MAX];
static atomic_bool is_race_finished;

static void *rewrite_path(void *unused)
{
    strcpy(racing_path + 1, path + 1);
    while (!is_race_finished) {
        *(volatile uint16_t *)racing_path =
            *(const uint16_t *)(const void *)(char[]){path[0], path[1]};
        sched_yield();
        *(volatile uint16_t *)racing_path = *(const uint16_t *)(const void *)(char[]){'a', '\0'};
        sched_yield();
    }
    return unused;
}

ACTION(race_chmod)
{
    pthread_t thread;
    int success_count = 0, denied_count = 0;
    pthread_create(&thread, nullptr, rewrite_path, nullptr);
    for (int i = 0;
         i < RACE_CALL_COUNT || (i < 50 * RACE_CALL_COUNT && !(success_count && denied_count));
         i++) {
        int result = chmod(racing_path, MODE);
        success_count += result == 0;
        denied_count += result < 0 && errno == EACCES;
    }
    is_race_finished = true;
    pthread_join(thread, nullptr);
    errno = EAGAIN;
    return success_count && denied_count ? 0 : -1;
}

#define ACTION_ENTRY(name) {#name, name}

static const struct {
    const char *name;
    long (*run)(int fd);
} actions[] = {
    ACTION_ENTRY(call_chmod),
    ACTION_ENTRY(call_fchmod),
    ACTION_ENTRY(call_fchmodat2),
    ACTION_ENTRY(chmod_proc_self),
    ACTION_ENTRY(chmod_dev_fd),
    ACTION_ENTRY(call_chown),
    ACTION_ENTRY(call_fchown),
    ACTION_ENTRY(call_fchownat),
    ACTION_ENTRY(call_utimensat),
    ACTION_ENTRY(call_futimens),
    ACTION_ENTRY(call_setxattr),
    ACTION_ENTRY(call_fsetxattr),
    ACTION_ENTRY(call_setxattrat),
    ACTION_ENTRY(call_removexattr),
    ACTION_ENTRY(call_setflags),
    ACTION_ENTRY(call_fssetxattr),
    ACTION_ENTRY(call_file_setattr),
    ACTION_ENTRY(print_metadata),
    ACTION_ENTRY(chmod_anonymous),
    ACTION_ENTRY(chmod_bad_address),
    ACTION_ENTRY(call_truncate),
    ACTION_ENTRY(call_open_trunc),
    ACTION_ENTRY(call_openat2_trunc),
    ACTION_ENTRY(call_i386_chmod),
    ACTION_ENTRY(call_i386_chown16),
    ACTION_ENTRY(call_i386_utimes),
    ACTION_ENTRY(call_i386_utime),
    ACTION_ENTRY(create_i386_socket),
    ACTION_ENTRY(call_i386_socketcall),
    ACTION_ENTRY(call_tiocsti),
    ACTION_ENTRY(call_tiocsti_high_bits),
    ACTION_ENTRY(call_tioclinux),
    ACTION_ENTRY(call_i386_tiocsti),
    ACTION_ENTRY(call_x32_tiocsti),
    ACTION_ENTRY(create_io_uring),
    ACTION_ENTRY(create_listener),
    ACTION_ENTRY(create_user_namespace),
    ACTION_ENTRY(reset_nesting_marker),
    ACTION_ENTRY(connect_unix),
    ACTION_ENTRY(listen_unix),
    ACTION_ENTRY(create_inet_socket),
    ACTION_ENTRY(create_inet6_socket),
    ACTION_ENTRY(wait_for_signal),
    ACTION_ENTRY(print_abi),
    ACTION_ENTRY(race_chmod),
};

int main(int argc, char *argv[])
{
    path = argc > 1 ? argv[1] : "";
    int fd = open(path, O_RDONLY | O_NONBLOCK);
    for (int next = 2; next < argc; next++) {
        size_t i = 0;
        while (i < COUNT_OF(actions) && strcmp(actions[i].name, argv[next]) != 0)
            i++;
        if (i == COUNT_OF(actions)) {
            fprintf(stderr, "try-syscall: unknown action %s\n", argv[next]);
            return 2;
        }
        long result = actions[i].run(fd);
        printf("%s=%s\n", argv[next],
               result >= 0            ? "ok"
               : result == ABI_ABSENT ? "absent"
                                      : strerrorname_np(errno));
        fflush(stdout);
    }
    /* LeakSanitizer's exit check needs system calls that some test configurations deny. */
    _exit(0);
}
