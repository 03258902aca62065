/* The Linux parts of the bwrap provider: the probe, the input files, and root's capabilities. */
#include "sandbox/providers/bwrap/probe.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/subprocess.h"
#include "sandbox/linux/capabilities.h"
#include "sandbox/linux/seccomp.h"
#include "sandbox/providers/bwrap/bwrap.h"

constexpr int OUTPUT_MAX = 64 * 1024;

/* Runs `argv` with no environment, and collects its stdout and stderr. Sets errno on failure. */
static int capture_output(char *const argv[], struct string_buffer *output)
{
    int pipe_fds[2];
    if (pipe2(pipe_fds, O_CLOEXEC) < 0)
        return -1;
    AUTO_CLOSE int reader = pipe_fds[0], writer = pipe_fds[1];
    pid_t pid = spawn_process(argv, (char *[]){nullptr}, (int[]){SPAWN_INHERIT, writer, writer});
    if (pid < 0)
        return -1;

    close_fd(&writer);
    int saved_errno = read_all(reader, OUTPUT_MAX, output) < 0 ? errno : 0;
    close_fd(&reader);
    /* The status is not used: a host that ignores SIGCHLD would never get one. */
    TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));
    return (errno = saved_errno) ? -1 : 0;
}

/* bwrap exits with 1 on failure, as a command may, so only a test run distinguishes the two. Its
 * command is `bwrap --help`, because distributions backport --bind-fd to older versions. */
int bwrap_probe_features(const char *runner, unsigned flags, struct error *err)
{
    ENSURE_ERROR(err);
    static _Atomic int cache[] = {-1, -1};
    _Atomic int *features = &cache[(flags & MRW_NO_NETWORK) != 0];
    if (*features >= 0)
        return *features;

    AUTO_STRING_LIST struct string_list argv = {};
    STRLIST_ADD(&argv, runner, "--ro-bind", "/", "/");
    if (flags & MRW_NO_NETWORK)
        strlist_add(&argv, "--unshare-net");
    bwrap_restrict_root(&argv);
    STRLIST_ADD(&argv, "--", runner, "--help");
    if (argv.arena.failed)
        return fail_memory(err);

    AUTO_BUFFER struct string_buffer output = {};
    if (capture_output(argv.items, &output) < 0) {
        fail_unavailable_errno(err, "cannot run %s", runner);
        return err->sys == ENOENT ? hint(err, "install the bubblewrap package") : -1;
    }
    if (!strstr(output.data, "--ro-bind ")) {
        fail_unavailable(err, "the probe of %s failed: %.*s", runner,
                         (int)strcspn(output.data, "\n"), output.data);
        return hint(err,
                    "bwrap requires user namespaces, and fails under Landlock; see `mrw doctor`");
    }
    *features = (strstr(output.data, "--ro-bind-fd ") ? BWRAP_HAS_BIND_FD : 0) |
                (strstr(output.data, "--disable-userns ") ? BWRAP_HAS_DISABLE_USERNS : 0);
    return *features;
}

int bwrap_add_input_files(const struct string_list *arguments, struct string_list *argv,
                          struct fd_list *inherited, struct error *err)
{
    const struct sock_fprog *program = &seccomp_programs[0];
    if (bwrap_add_fd_option("--args", create_string_list_file(arguments, err), argv, inherited) < 0)
        return -1;
    int fd = create_memory_file(program->filter, program->len * sizeof *program->filter, err);
    return bwrap_add_fd_option("--seccomp", fd, argv, inherited);
}

void bwrap_add_file_capabilities(struct string_list *argv)
{
    /* Not CAP_DAC_READ_SEARCH: open_by_handle_at() opens any file through a writable mount. */
    static const char *const names[] = {
        [CAP_CHOWN] = "CAP_CHOWN",
        [CAP_DAC_OVERRIDE] = "CAP_DAC_OVERRIDE",
        [CAP_FOWNER] = "CAP_FOWNER",
        [CAP_FSETID] = "CAP_FSETID",
    };
    /* If --cap-add names a capability that the process lacks, bwrap silently drops none. */
    for (int capability = 0; capability < (int)COUNT_OF(names); capability++)
        if (names[capability] && has_capability(capability))
            STRLIST_ADD(argv, "--cap-add", names[capability]);
}
