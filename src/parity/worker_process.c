/* Both processes run the same executable, so structs are sent without serialization. */
#include "parity/worker_process.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/escape.h"
#include "base/os.h"
#include "base/string_list.h"
#include "base/subprocess.h"

extern char **environ;

constexpr int HANDSHAKE = 0x6d7277;

struct action_request {
    enum action action;
    char path[PATH_MAX], other[PATH_MAX];
};

static bool send_message(int fd, const void *data, size_t size)
{
    return send(fd, data, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool receive_message(int fd, void *data, size_t size)
{
    return recv(fd, data, size, MSG_WAITALL) == (ssize_t)size;
}

static int open_socket_pair(int *parent_fd, int *child_fd)
{
    int fds[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, fds) < 0)
        return -1;
    *parent_fd = fds[0];
    *child_fd = fds[1];
    return fcntl(fds[0], F_SETFD, FD_CLOEXEC) < 0 ? -1 : fcntl(fds[1], F_SETFD, FD_CLOEXEC);
}

/* `mrw run` first prints `notice`, which may be nullptr. The next line of stderr becomes the
 * message, and the remainder, without its "label: " prefix, becomes the hint. */
static int fail_with_stderr(int stderr_fd, const char *notice, struct error *err)
{
    char output[4 * ERROR_TEXT_MAX] = "", *remainder = output;
    ssize_t size = recv(stderr_fd, output, sizeof output - 1, MSG_DONTWAIT);
    if (size > 0 && output[size - 1] == '\n')
        output[size - 1] = '\0';
    const char *line = strsep(&remainder, "\n");
    if (notice && strstr(line, ESCAPED(notice)))
        line = strsep(&remainder, "\n");
    fail(err, MRW_E_SANDBOX_UNAVAILABLE, "%s",
         line && *line ? line : "the worker process exited before the handshake");
    if (!remainder)
        return -1;
    size_t label_length = strcspn(remainder, ": ");
    bool has_label = strncmp(remainder + label_length, ": ", 2) == 0;
    return hint(err, "%s", has_label ? remainder + label_length + 2 : remainder);
}

int worker_process_start(struct worker_process *worker, const struct grants *grants,
                         const char *provider, const mrw_caller *caller, struct error *err)
{
    char executable[PATH_MAX];
    if (os_get_executable_path(executable) < 0)
        return fail_errno(err, "cannot find the mrw executable");
    AUTO_STRING_LIST struct string_list argv = {};
    STRLIST_ADD(&argv, executable, "-w", grants->policy->config->primary, "run", "--provider",
                provider, "--mode", mode_get_name(caller->mode));
    if (strcmp(caller->tool, MRW_TOOL_USER) != 0)
        STRLIST_ADD(&argv, "--tool", caller->tool);
    STRLIST_ADD(&argv, "--", executable, "parity", "--actor");
    if (argv.arena.failed)
        return fail_memory(err);

    AUTO_CLOSE int fd = -1, child_fd = -1, stderr_fd = -1, child_stderr = -1;
    pid_t pid;
    if (open_socket_pair(&fd, &child_fd) < 0 || open_socket_pair(&stderr_fd, &child_stderr) < 0 ||
        (pid = spawn_process(argv.items, environ, (int[]){child_fd, child_fd, child_stderr})) < 0)
        return fail_errno(err, "cannot start %s", executable);
    close_fd(&child_fd);
    *worker = (struct worker_process){pid, take_fd(&fd)};
    if (worker_process_receive_handshake(worker))
        return 0;
    worker_process_stop(worker);
    return fail_with_stderr(stderr_fd, grants->notice, err);
}

bool worker_process_receive_handshake(const struct worker_process *worker)
{
    int message;
    return receive_message(worker->socket_fd, &message, sizeof message) && message == HANDSHAKE;
}

int worker_process_run_action(const struct worker_process *worker, enum action action,
                              const char *path, const char *other, struct error *err)
{
    struct action_request request = {.action = action};
    snprintf(request.path, sizeof request.path, "%s", path);
    snprintf(request.other, sizeof request.other, "%s", other);
    int result;
    if (!send_message(worker->socket_fd, &request, sizeof request) ||
        !receive_message(worker->socket_fd, &result, sizeof result))
        return fail(err, MRW_E_IO, "the worker process exited during an operation on %s", path);
    return result;
}

void worker_process_stop(struct worker_process *worker)
{
    if (worker->pid == 0)
        return;
    close_fd(&worker->socket_fd);
    waitpid(worker->pid, nullptr, 0);
    worker->pid = 0;
}

int worker_process_serve(struct error *err)
{
    struct action_request request;
    int response = HANDSHAKE;
    while (send_message(STDOUT_FILENO, &response, sizeof response)) {
        if (!receive_message(STDIN_FILENO, &request, sizeof request))
            return 0;
        request.path[PATH_MAX - 1] = request.other[PATH_MAX - 1] = '\0';
        response = run_syscall_action(request.action, request.path, request.other);
    }
    fail(err, MRW_E_USAGE, "no parity suite is listening on stdout");
    return hint(err, "run `mrw parity` with no options to start the suite");
}
