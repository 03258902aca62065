/* The real daemon with fault injection. It prints each write, fsync and rename on the store.
 *   faulty-daemon fail|crash|hang N  the Nth such call fails, raises SIGKILL or blocks forever
 *   faulty-daemon pause CALL         raises SIGSTOP before each CALL
 *   faulty-daemon block FILE         listing a directory outside the store prints "blocked" and
 *                                    blocks until FILE exists */
#include <dirent.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/os.h"
#include "base/path.h"
#include "daemon/server/server.h"
#include "daemon/store/state_directory.h"
#include "support/daemon_client.h"

static const char *mode = "";
static const char *argument = "";
static atomic_long countdown;
static bool is_serving; /* faults are disabled during startup */

static bool inject_fault(const char *call)
{
    if (!is_serving)
        return false;
    bool should_inject = --countdown == 0;
    char line[64];

    syscall(SYS_write, STDOUT_FILENO, line,
            snprintf(line, sizeof(line), "%s%s\n", call, should_inject ? " injected" : ""));
    if (should_inject && strcmp(mode, "crash") == 0)
        raise(SIGKILL);
    while (should_inject && strcmp(mode, "hang") == 0)
        pause();
    if (strcmp(call, argument) == 0)
        raise(SIGSTOP);
    errno = EIO;
    return should_inject;
}

static bool is_stored_file(int fd)
{
    char path[PATH_MAX];

    return os_get_fd_path(fd, path) == 0 && strstr(path_get_name(path), ".json");
}

/* These functions interpose those of libc. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

ssize_t write(int fd, const void *bytes, size_t size)
{
    constexpr int CHUNK_SIZE = 256;

    if (!is_stored_file(fd))
        return syscall(SYS_write, fd, bytes, size);
    /* Short writes allow a fault in the middle of a file. */
    return inject_fault("write")
               ? -1
               : syscall(SYS_write, fd, bytes, size < CHUNK_SIZE ? size : CHUNK_SIZE);
}

int fsync(int fd)
{
    struct stat status;

    return inject_fault(fstat(fd, &status) == 0 && S_ISDIR(status.st_mode) ? "fsync-directory"
                                                                           : "fsync-file")
               ? -1
               : (int)syscall(SYS_fsync, fd);
}

int renameat(int from_directory, const char *from, int to_directory, const char *to)
{
    return inject_fault("rename")
               ? -1
               : (int)syscall(SYS_renameat2, from_directory, from, to_directory, to, 0);
}

DIR *fdopendir(int fd)
{
    typeof(fdopendir) *real_fdopendir = dlsym(RTLD_NEXT, "fdopendir");
    char path[PATH_MAX];

    if (os_get_fd_path(fd, path) == 0 && path_is_within(path, daemon_dir.path))
        return real_fdopendir(fd);
    for (; is_serving && strcmp(mode, "block") == 0 && access(argument, F_OK) < 0; usleep(10000))
        syscall(SYS_write, STDOUT_FILENO, "blocked\n", 8);
    return real_fdopendir(fd);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int main(int argc, char **argv)
{
    struct error err;

    if (argc != 3)
        exit_with_error("usage: faulty-daemon fail|crash|hang N, pause CALL or block FILE");
    mode = argv[1];
    argument = argv[2];
    if (strcmp(mode, "pause") != 0 && strcmp(mode, "block") != 0)
        countdown = parse_int_checked(argument);
    REQUIRE(server_open(&err) == 0, &err);
    is_serving = true;
    REQUIRE(server_run(60000, &err) == 0, &err);
    return 0;
}
