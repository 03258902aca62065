/* vfork() is fork() on macOS, so the child reports a failure through a pipe. */
#include "sandbox/process/spawn.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "base/fd_limit_darwin.h"
#include "base/file.h"

struct child_report {
    int result;
    struct error error;
};

pid_t fork_and_call(child_callback *callback, const void *context, struct error *err)
{
    ENSURE_ERROR(err);
    int pipe_fds[2];
    if (pipe(pipe_fds) < 0)
        return fail_errno(err, "cannot start a process");
    AUTO_CLOSE int reader = pipe_fds[0], writer = pipe_fds[1];
    fcntl(reader, F_SETFD, FD_CLOEXEC);
    fcntl(writer, F_SETFD, FD_CLOEXEC);

    struct child_report report = {};
    pid_t pid = fork();
    if (pid < 0)
        return fail_errno(err, "cannot start a process");
    if (pid == 0) {
        report.result = callback(context, &report.error);
        write_all(writer, &report, sizeof report);
        _exit(STATUS_SANDBOX_FAILED);
    }
    close_fd(&writer);

    /* An exec closes the pipe with nothing written. */
    size_t size = 0;
    for (ssize_t count; (count = read(reader, (char *)&report + size, sizeof report - size)) > 0;)
        size += count;
    if (size == 0)
        return pid;
    waitpid(pid, nullptr, 0);
    if (size < sizeof report)
        return fail(err, MRW_E_IO, "a child process was killed during startup");
    *err = report.error;
    return report.result;
}

int set_cloexec_above_stdio(void)
{
    for (int fd = get_fd_upper_bound() - 1; fd > STDERR_FILENO; fd--)
        if (fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 && errno != EBADF)
            return -1;
    return 0;
}
