/* run-steps STEP...
 *
 * Each STEP is a name and its operands: see `steps`. Runs them in one process, and prints "ok" or
 * the errno name for each, on a line of its own. */
#include <fcntl.h>
#include <libgen.h>
#include <linux/landlock.h>
#include <mrw/mrw.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "protocol/socket.h"
#include "sandbox/instance/join.h"

constexpr int RESPONSE_TIMEOUT_MS = 10'000;

#define STEP(name) static long name([[maybe_unused]] char *operands[])

STEP(call_rename)
{
    return rename(operands[0], operands[1]);
}

STEP(call_exchange)
{
    return renameat2(AT_FDCWD, operands[0], AT_FDCWD, operands[1], RENAME_EXCHANGE);
}

STEP(call_noreplace)
{
    return renameat2(AT_FDCWD, operands[0], AT_FDCWD, operands[1], RENAME_NOREPLACE);
}

STEP(call_link)
{
    return link(operands[0], operands[1]);
}

STEP(call_link_follow)
{
    return linkat(AT_FDCWD, operands[0], AT_FDCWD, operands[1], AT_SYMLINK_FOLLOW);
}

static int open_parent(const char *path)
{
    AUTO_FREE char *copy = strdup(path);
    return open(dirname(copy), O_PATH);
}

STEP(call_renameat)
{
    int source = open_parent(operands[0]), destination = source < 0 ? -1 : open_parent(operands[1]);
    return destination < 0
               ? -1
               : renameat(source, basename(operands[0]), destination, basename(operands[1]));
}

STEP(call_linkat)
{
    int source = open_parent(operands[0]), destination = source < 0 ? -1 : open_parent(operands[1]);
    return destination < 0
               ? -1
               : linkat(source, basename(operands[0]), destination, basename(operands[1]), 0);
}

static int link_descriptor(int fd, const char *destination)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return fd < 0 ? -1 : linkat(AT_FDCWD, path, AT_FDCWD, destination, AT_SYMLINK_FOLLOW);
}

STEP(link_open_file)
{
    return link_descriptor(open(operands[0], O_RDONLY), operands[1]);
}

STEP(link_unnamed_file)
{
    return link_descriptor(open(operands[0], O_TMPFILE | O_WRONLY, 0644), operands[1]);
}

/* Adds a Landlock domain that denies removing and creating regular files. */
STEP(add_landlock_domain)
{
    const uint64_t handled_access = LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG;
    long ruleset = syscall(SYS_landlock_create_ruleset, &handled_access, sizeof handled_access, 0);
    return ruleset < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0
               ? -1
               : syscall(SYS_landlock_restrict_self, ruleset, 0);
}

STEP(map_shared)
{
    AUTO_CLOSE int fd = open(operands[0], O_RDWR);
    return mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) == MAP_FAILED ? -1 : 0;
}

STEP(wait_for_signal)
{
    return pause();
}

STEP(execute_rest)
{
    return execvp(operands[0], operands);
}

/* Fails with ECANCELED, and prints the error code, if mrw_remove() fails. */
STEP(call_mrw_remove)
{
    AUTO_FREE char *primary = getcwd(nullptr, 0);
    mrw_error *error = nullptr;
    mrw_workspace *workspace = mrw_workspace_open(primary, nullptr, &error);
    if (workspace && mrw_remove(workspace, operands[0], &error) == 0)
        return 0;
    printf("%s: %s\n", mrw_code_name(mrw_error_code(error)), mrw_error_message(error));
    return fail_with_errno(ECANCELED);
}

/* Sends `type` to a supervisor's socket, with a descriptor of `proof_path` unless that is "none".
 * The descriptor is write-only if the file can be opened so. Succeeds if there is a response. */
static int send_request(enum message_type type, char *socket_path, const char *proof_path)
{
    struct packet request = {type, .fds = {open(proof_path, O_WRONLY)},
                             .fd_count = strcmp(proof_path, "none") != 0};
    if (request.fds[0] < 0)
        request.fds[0] = open(proof_path, O_PATH);
    const char *name = basename(socket_path);
    int fd = socket_open(dirname(socket_path), name, SOCK_SEQPACKET, false);
    if (fd < 0 || packet_send(fd, &request, 0) < 0)
        return -1;
    static char data[PACKET_BYTES_MAX];
    poll(&(struct pollfd){fd, POLLIN, 0}, 1, RESPONSE_TIMEOUT_MS);
    return packet_receive(fd, &(struct packet){.data = data, .size = sizeof data}, 0);
}

STEP(send_join)
{
    return send_request(MESSAGE_JOIN, operands[0], operands[1]);
}

STEP(send_attach)
{
    return send_request(MESSAGE_ATTACH, operands[0], operands[1]);
}

/* Joins a nested instance whose spec adds no layer, and passes a closed pipe as its listener. */
STEP(join_without_layer)
{
    const struct join_request request = {.nesting = NESTED_SAME_STATE_DIR};
    int connection = join_send_request(&request, nullptr), ruleset, pipe_fds[2];
    if (connection < 0 || join_enter_namespaces(&request, &connection, &ruleset, nullptr) < 0 ||
        pipe2(pipe_fds, O_CLOEXEC) < 0 || close(pipe_fds[1]) < 0)
        return -1;
    return join_finish(connection, pipe_fds[0], nullptr);
}

STEP(open_for_reading)
{
    return open(operands[0], O_RDONLY);
}

STEP(open_for_writing)
{
    return open(operands[0], O_WRONLY);
}

STEP(disable_dumping)
{
    return prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
}

static const struct step {
    const char *name;
    int operand_count;
    long (*run)(char *operands[]);
} steps[] = {
    {"rename", 2, call_rename},
    {"renameat", 2, call_renameat},
    {"exchange", 2, call_exchange},
    {"noreplace", 2, call_noreplace},
    {"link", 2, call_link},
    {"linkat", 2, call_linkat},
    {"link_follow", 2, call_link_follow},
    {"link_open_file", 2, link_open_file},
    {"link_unnamed_file", 2, link_unnamed_file},
    {"add_landlock_domain", 0, add_landlock_domain},
    {"map_shared", 1, map_shared},
    {"wait_for_signal", 0, wait_for_signal},
    {"exec", 1, execute_rest},
    {"mrw_remove", 1, call_mrw_remove},
    {"join_without_layer", 0, join_without_layer},
    {"open_for_reading", 1, open_for_reading},
    {"open_for_writing", 1, open_for_writing},
    {"disable_dumping", 0, disable_dumping},
    {"send_join", 2, send_join},
    {"send_attach", 2, send_attach},
};

int main(int argc, char *argv[])
{
    for (int next = 1; next < argc;) {
        const struct step *step = steps, *end = steps + COUNT_OF(steps);
        while (step < end && strcmp(step->name, argv[next]) != 0)
            step++;
        if (step == end || next + step->operand_count >= argc) {
            fprintf(stderr, "run-steps: step %s is unknown or lacks an operand\n", argv[next]);
            return 2;
        }
        puts(step->run(argv + next + 1) >= 0 ? "ok" : strerrorname_np(errno));
        fflush(stdout);
        next += 1 + step->operand_count;
    }
    /* LeakSanitizer's exit check needs system calls that some test configurations deny. */
    _exit(0);
}
