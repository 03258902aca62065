/* Finds and starts supervisors: see directory.h. */
#include "sandbox/instance/directory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/os.h"
#include "base/path.h"
#include "protocol/protocol.h"
#include "protocol/socket.h"
#include "sandbox/environment.h"
#include "sandbox/process/spawn.h"

constexpr int LOCK_TIMEOUT_MS = 10'000;
constexpr int SPARE_COUNT = 4;

int instance_directory_open(struct instance_directory *directory, const char *state_dir,
                            struct error *err)
{
    const int flags = O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    char *lock_path = directory->lock_path;

    directory->state_dir = state_dir;
    directory->lock_fd = -1;
    if (path_join(directory->path, state_dir, INSTANCES_NAME) == 0 &&
        path_join(lock_path, directory->path, INSTANCES_LOCK_NAME) == 0 &&
        (directory->lock_fd = open(lock_path, flags, 0200)) < 0 && errno == ENOENT &&
        (mkdir(directory->path, 0700) == 0 || errno == EEXIST))
        directory->lock_fd = open(lock_path, flags, 0200);
    if (directory->lock_fd >= 0)
        return 0;
    if (is_confinement_errno(errno))
        return fail_unavailable_errno(err, "cannot join a sandbox without write access to %s",
                                      state_dir);
    return fail_errno(err, "cannot open the sandbox instances in %s", state_dir);
}

void instance_directory_close(struct instance_directory *directory)
{
    close_fd(&directory->lock_fd);
}

bool instance_directory_is_proof(const struct instance_directory *directory, int fd)
{
    struct stat expected, actual;
    return (fcntl(fd, F_GETFL) & (O_ACCMODE | O_PATH)) == O_WRONLY && fstat(fd, &actual) == 0 &&
           lstat(directory->lock_path, &expected) == 0 && actual.st_dev == expected.st_dev &&
           actual.st_ino == expected.st_ino;
}

static char *format_spare_path(const struct instance_directory *directory, int index,
                               char path[PATH_MAX])
{
    char name[SOCKET_NAME_SIZE];
    snprintf(name, sizeof name, "spare-%d", index);
    path_join(path, directory->path, name);
    return path;
}

void instance_directory_refill_spares(const struct instance_directory *directory)
{
    char path[PATH_MAX];
    for (int i = 0; i < SPARE_COUNT; i++)
        mknod(format_spare_path(directory, i, path), S_IFREG, 0);
}

bool instance_directory_release_spare(const struct instance_directory *directory)
{
    char path[PATH_MAX];
    int cause = errno;
    for (int i = 0; is_disk_full_errno(cause) && i < SPARE_COUNT; i++)
        if (unlink(format_spare_path(directory, i, path)) == 0)
            return true;
    errno = cause;
    return false;
}

char *format_spec_socket_name(char name[SOCKET_NAME_SIZE], const char *spec, size_t size)
{
    snprintf(name, SOCKET_NAME_SIZE, SPEC_SOCKET_PREFIX "%016" PRIx64, hash_bytes(spec, size));
    return name;
}

char *format_namespace_socket_name(char name[SOCKET_NAME_SIZE], uint64_t namespace_id)
{
    snprintf(name, SOCKET_NAME_SIZE, NAMESPACE_SOCKET_PREFIX "%" PRIu64, namespace_id);
    return name;
}

uint64_t parse_namespace_socket_name(const char *name)
{
    return strtoull(name + strlen(NAMESPACE_SOCKET_PREFIX), nullptr, 10);
}

int instance_create_socket(const struct instance_directory *directory, const char *name)
{
    char path[PATH_MAX];
    if (path_join(path, directory->path, name) < 0)
        return -1;
    unlink(path);
    AUTO_CLOSE int server;
    do
        server = socket_open(directory->path, name, SOCK_SEQPACKET, true);
    while (server < 0 && instance_directory_release_spare(directory));
    /* The umask is the command's, and may exclude the owner. */
    return server < 0 || chmod(path, 0600) < 0 ? -1 : take_fd(&server);
}

int instance_send_request(const struct instance_directory *directory, const char *name,
                          struct packet *request)
{
    AUTO_CLOSE int fd = socket_open(directory->path, name, SOCK_SEQPACKET, false);
    request->fds[0] = directory->lock_fd;
    request->fd_count = request->fd_count ?: 1;
    /* The receiver of a connection that has been closed finds that out from its next read. */
    if (fd < 0 || (packet_send(fd, request, 0) < 0 && errno != EPIPE && errno != ECONNRESET))
        return -1;
    return take_fd(&fd);
}

struct supervisor_command {
    const char *executable, *state_dir;
    int socket;
};

static int spawn_detached(const void *context, struct error *err)
{
    const struct supervisor_command *command = context;
    char *argv[] = {"mrw", "supervise", "--instance", (char *)command->state_dir, nullptr};
    const int stdio[] = {command->socket, command->socket, command->socket};
    struct child child = {argv, environ, .cwd = "/", .stdio = stdio,
                          .executable = command->executable};
    setsid();
    return child_start(&child, nullptr, nullptr, err) < 0 ? -1 : 0;
}

int instance_start_supervisor(const char *state_dir, const char *executable, int socket,
                              struct error *err)
{
    /* Above the standard descriptors, which this process may have closed. */
    AUTO_CLOSE int copy = fcntl(socket, F_DUPFD_CLOEXEC, 3);
    if (copy < 0)
        return fail_errno(err, "cannot start the supervisor");
    struct supervisor_command command = {executable, state_dir, copy};
    return run_in_child(spawn_detached, &command, err);
}

static bool is_socket_absent(void)
{
    /* EACCES: its creator has not set its mode yet, or was killed before that. */
    return errno == ENOENT || errno == ECONNREFUSED || errno == EACCES;
}

/* Requires the lock. The request is queued first, so the new supervisor never has to wait. */
static int start_instance(const struct instance_directory *directory, const char *name,
                          const char *executable, struct packet *request, struct error *err)
{
    AUTO_CLOSE int server = instance_create_socket(directory, name);
    AUTO_CLOSE int fd = server < 0 ? -1 : instance_send_request(directory, name, request);
    if (fd < 0)
        return fail_errno(err, "cannot create a sandbox instance in %s", directory->path);
    return instance_start_supervisor(directory->state_dir, executable, server, err) < 0
               ? -1
               : take_fd(&fd);
}

int instance_send_join(const struct instance_directory *directory, const char *executable,
                       struct packet *request, struct error *err)
{
    char name[SOCKET_NAME_SIZE];
    int fd = instance_send_request(
        directory, format_spec_socket_name(name, request->data, request->size), request);
    if (fd < 0 && is_socket_absent() &&
        lock_file_until(directory->lock_fd, get_monotonic_ms() + LOCK_TIMEOUT_MS) == 0) {
        fd = instance_send_request(directory, name, request);
        bool is_absent = fd < 0 && is_socket_absent();
        if (is_absent)
            fd = start_instance(directory, name, executable, request, err);
        flock(directory->lock_fd, LOCK_UN);
        if (is_absent)
            return fd;
    }
    return fd < 0 ? fail_errno(err, "cannot connect to %s/%s", directory->path, name) : fd;
}
