/* Mocks kernel features where failing an entire system call is too coarse. It is preloaded, or
 * linked into a launcher, and mrw cannot detect it.
 *
 *   FAKE_LANDLOCK_ABI=N    Landlock reports ABI version N, so mrw requests no newer right
 *   FAKE_PTRACE_SCOPE=N    Yama's ptrace_scope reads as N
 *   FAKE_NO_UID_MAP=1      a user namespace can be created, but opening uid_map fails
 *   FAKE_NO_MOUNTS=1       namespaces can be created, but mount_setattr() fails
 *   FAKE_NO_MOVE_MOUNT=1   mount_setattr() succeeds, but move_mount() fails */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Each fake_* function interposes the libc function of the same name. */
#ifdef __GLIBC__
#define INTERPOSE(name, lfs_suffix) __asm__(name lfs_suffix)
static long (*real_syscall)(long number, ...);

static void resolve_real_syscall(void)
{
    if (!real_syscall)
        real_syscall = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
}
#else
#define INTERPOSE(name, lfs_suffix) __asm__("__wrap_" name)
long real_syscall(long number, ...) __asm__("__real_syscall");
#define resolve_real_syscall()
#endif
long fake_syscall(long number, ...) INTERPOSE("syscall", "");
int fake_open(const char *path, int flags, ...) INTERPOSE("open", "64");
int fake_openat(int directory, const char *path, int flags, ...) INTERPOSE("openat", "64");
int fake_mount_setattr(int directory, const char *path, unsigned flags, void *attributes,
                       size_t size) INTERPOSE("mount_setattr", "");
int fake_move_mount(int from, const char *from_path, int to, const char *to_path, unsigned flags)
    INTERPOSE("move_mount", "");

static int fail_with_eperm(void)
{
    errno = EPERM;
    return -1;
}

long fake_syscall(long number, ...)
{
    long arguments[6];
    va_list variadic;
    va_start(variadic, number);
    for (int i = 0; i < 6; i++)
        arguments[i] = va_arg(variadic, long);
    va_end(variadic);

    const char *abi = number == SYS_landlock_create_ruleset ? getenv("FAKE_LANDLOCK_ABI") : nullptr;
    if (abi && arguments[0] == 0)
        return strtol(abi, nullptr, 10);
    if ((number == SYS_mount_setattr && getenv("FAKE_NO_MOUNTS")) ||
        (number == SYS_move_mount && getenv("FAKE_NO_MOVE_MOUNT")))
        return fail_with_eperm();
    resolve_real_syscall();
    return real_syscall(number, arguments[0], arguments[1], arguments[2], arguments[3],
                        arguments[4], arguments[5]);
}

static int open_at(int directory, const char *path, int flags, va_list variadic)
{
    if (strcmp(path, "uid_map") == 0 && getenv("FAKE_NO_UID_MAP"))
        return fail_with_eperm();
    const char *config = strstr(path, "yama/ptrace_scope") ? getenv("FAKE_PTRACE_SCOPE") : nullptr;
    if (config) {
        int fd = memfd_create("ptrace_scope", MFD_CLOEXEC);
        return pwrite(fd, config, strlen(config), 0) < 0 ? -1 : fd;
    }
    mode_t mode = flags & (O_CREAT | (O_TMPFILE & ~O_DIRECTORY)) ? va_arg(variadic, mode_t) : 0;
    return (int)fake_syscall(SYS_openat, directory, path, flags, mode);
}

int fake_openat(int directory, const char *path, int flags, ...)
{
    va_list variadic;
    va_start(variadic, flags);
    int fd = open_at(directory, path, flags, variadic);
    va_end(variadic);
    return fd;
}

int fake_open(const char *path, int flags, ...)
{
    va_list variadic;
    va_start(variadic, flags);
    int fd = open_at(AT_FDCWD, path, flags, variadic);
    va_end(variadic);
    return fd;
}

int fake_mount_setattr(int directory, const char *path, unsigned flags, void *attributes,
                       size_t size)
{
    return (int)fake_syscall(SYS_mount_setattr, directory, path, flags, attributes, size);
}

int fake_move_mount(int from, const char *from_path, int to, const char *to_path, unsigned flags)
{
    return (int)fake_syscall(SYS_move_mount, from, from_path, to, to_path, flags);
}
