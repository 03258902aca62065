/* PATH search, exec, and the setup of a child process. */
#include "sandbox/process/spawn.h"

#include <alloca.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/escape.h"
#include "base/os.h"
#include "sandbox/environment.h"

void fd_list_add(struct fd_list *list, int fd)
{
    if (!ARENA_APPEND(&list->arena, list->items, list->count, fd))
        close(fd);
}

void fd_list_clear(struct fd_list *list)
{
    while (list->count > 0)
        close_fd(&list->items[--list->count]);
    arena_clear(&list->arena);
}

/* execve(), with the shell's rule that a file of no known format is a script. */
static void exec_file(const char *path, const struct child *child)
{
    execve(path, child->argv, child->envp);
    if (errno != ENOEXEC)
        return;
    size_t count = 1;
    while (child->argv[count])
        count++;
    const char **argv = alloca((count + 2) * sizeof *argv);
    argv[0] = "/bin/sh";
    argv[1] = path;
    memcpy(&argv[2], &child->argv[1], count * sizeof *argv);
    execve(argv[0], (char *const *)argv, child->envp);
}

/* Returns 0 if `path` is executable, or else the errno with which execve() would fail. */
static int get_exec_errno(int directory, const char *path)
{
    struct stat status;
    if (fstatat(directory, path, &status, 0) < 0)
        return ENOENT;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return faccessat(directory, path, X_OK, AT_EACCESS) < 0 ? errno : 0;
}

/* Stores the first executable match of argv[0] in `path`. Returns 0 or an errno. */
static int search_path(const struct child *child, int directory, char path[PATH_MAX])
{
    const char *name = child->argv[0];
    const char *entry = environment_get(child->envp, "PATH") ?: "/usr/local/bin:/usr/bin:/bin";
    int cause = ENOENT;
    for (; *name; entry++) {
        int length = (int)strcspn(entry, ":");
        int size = snprintf(path, PATH_MAX, "%.*s%s%s", length, entry, length ? "/" : "", name);
        int result = size < PATH_MAX ? get_exec_errno(directory, path) : ENOENT;
        if (result == 0)
            return 0;
        if (result != ENOENT && result != EISDIR)
            cause = result;
        entry += length;
        if (!*entry)
            break;
    }
    return cause;
}

/* Sets `err` for the errno `cause`, and returns the exit status. */
static int report_exec_failure(const char *name, int cause, struct error *err)
{
    ENSURE_ERROR(err);
    errno = cause;
    error_set_errno(err, "cannot run '%s'", name);
    if (cause == EACCES)
        error_set_hint(err,
                       "make the file executable with chmod +x, or run it through its interpreter");
    if (cause != ENOENT)
        return STATUS_NOT_EXECUTABLE;

    if (!strchr(name, '/'))
        error_set(err, MRW_E_MISSING, "cannot run '%s': there is no such command in PATH", name);
    if (strchr(name, ' '))
        error_set_hint(err, "to run a shell line, use: sh -c %s", QUOTED(name));
    err->sys = ENOENT;
    return STATUS_NOT_FOUND;
}

int child_find_executable(const struct child *child, struct error *err)
{
    AUTO_CLOSE int cwd = child->cwd ? open(child->cwd, OS_OPEN_DIRECTORY | O_CLOEXEC) : AT_FDCWD;
    if (cwd == -1) {
        error_set_errno(err, "cannot change directory to %s", child->cwd);
        return STATUS_SANDBOX_FAILED;
    }
    char path[PATH_MAX];
    const char *name = child->argv[0];
    int cause = strchr(name, '/') ? get_exec_errno(cwd, name) : search_path(child, cwd, path);
    return cause ? report_exec_failure(name, cause, err) : 0;
}

/* The daemon invalidates the config and then lists the tagged processes. A launch does the reverse,
 * so at least one of them detects the other. */
int child_register(const struct child *child, struct error *err)
{
    if (!child->record) {
        process_tag_clear();
        return 0;
    }
    bool is_registered = launch_record_register(child->record);
    if (!is_registered && child->record->has_revocable_grants && process_tag_exceeds_limit()) {
        fail(err, MRW_E_SANDBOX_UNAVAILABLE,
             "the hard limit on file locks is finite, so mrw cannot track this command, and a "
             "revocation would miss it");
        return hint(err, "make `ulimit -Hx` unlimited; Linux does not enforce that limit");
    }
    if (!is_registered || !child->record->has_revocable_grants ||
        (child->config_fd > 0 && recv(child->config_fd, &(char){}, 1, MSG_PEEK) < 0 &&
         errno == EAGAIN))
        return 0;
    fail(err, MRW_E_STALE, "the workspace kept changing while the command was starting");
    return hint(err, "start the command again");
}

int child_exec(const struct child *child, struct error *err)
{
    for (size_t i = 0; i < child->inherited.count; i++)
        fcntl(child->inherited.items[i], F_SETFD, 0);

    char path[PATH_MAX];
    const char *name = child->executable ?: child->argv[0];
    bool needs_search = !strchr(name, '/');
    int cause = needs_search ? search_path(child, AT_FDCWD, path) : 0;
    if (cause)
        return report_exec_failure(name, cause, err);
    exec_file(needs_search ? path : name, child);
    return report_exec_failure(name, errno == ENOTDIR ? ENOENT : errno, err);
}

/* fork_and_call() with every signal blocked, so that no handler of the host runs in the child. */
static pid_t fork_with_signals_blocked(child_callback *callback, const void *context,
                                       struct error *err)
{
    sigset_t all_signals, saved_mask;
    int cancel_state;
    sigfillset(&all_signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_sigmask(SIG_SETMASK, &all_signals, &saved_mask);
    pid_t result = fork_and_call(callback, context, err);
    pthread_sigmask(SIG_SETMASK, &saved_mask, nullptr);
    pthread_setcancelstate(cancel_state, nullptr);
    return result;
}

struct child_setup {
    const struct child *child;
    child_callback *callback;
    const void *context;
};

static int call_untagged(const void *context, struct error *err)
{
    const struct child_setup *setup = context;
    process_tag_clear();
    return setup->callback(setup->context, err);
}

int run_in_child(child_callback *callback, const void *context, struct error *err)
{
    struct child_setup setup = {nullptr, callback, context};
    pid_t result = fork_with_signals_blocked(call_untagged, &setup, err);
    if (result <= 0)
        return result;
    waitpid(result, nullptr, 0);
    return fail_unavailable(err, "a child process was killed during sandbox setup");
}

static int redirect_stdio(const int stdio[3])
{
    /* A source below 3 is duplicated first, since an earlier dup2() may overwrite it. */
    int sources[3];
    for (int fd = 0; fd < 3; fd++) {
        bool is_stdio = stdio[fd] >= 0 && stdio[fd] < 3;
        sources[fd] = is_stdio ? fcntl(stdio[fd], F_DUPFD_CLOEXEC, 3) : stdio[fd];
        if (is_stdio && sources[fd] < 0)
            return -1;
    }
    for (int fd = 0; fd < 3; fd++)
        if (sources[fd] >= 0 && dup2(sources[fd], fd) < 0)
            return -1;
    return 0;
}

static void reset_signals(void)
{
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, nullptr);
    sigset_t empty_mask;
    sigemptyset(&empty_mask);
    sigprocmask(SIG_SETMASK, &empty_mask, nullptr);
}

static int set_up_and_exec(const void *context, struct error *err)
{
    const struct child_setup *setup = context;
    const struct child *child = setup->child;
    if (child_register(child, err) < 0)
        return PROVIDER_FATAL;
    if (child->stdio && redirect_stdio(child->stdio) < 0) {
        error_set_errno(err, "cannot redirect the command's standard descriptors");
    } else if (set_cloexec_above_stdio() < 0) {
        error_set_errno(err, "cannot set close-on-exec on inherited descriptors");
    } else if (child->cwd && chdir(child->cwd) < 0) {
        error_set_errno(err, "cannot change directory to %s", child->cwd);
    } else {
        int result = setup->callback ? setup->callback(setup->context, err) : 0;
        if (result < 0)
            return result;
        reset_signals();
        child_exec(child, err);
    }
    return PROVIDER_FATAL;
}

pid_t child_start(const struct child *child, child_callback *confine, const void *context,
                  struct error *err)
{
    struct child_setup setup = {child, confine, context};
    return fork_with_signals_blocked(set_up_and_exec, &setup, err);
}
