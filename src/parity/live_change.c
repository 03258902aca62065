/* Mutations use the command line, because its output is what tells a user about running commands.
 */
#include "parity/live_change.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/os.h"
#include "base/path.h"
#include "base/string_list.h"
#include "base/subprocess.h"

extern char **environ;

constexpr size_t OUTPUT_SIZE_MAX = 1 << 16;

/* Runs mrw with the words of `arguments`, and reads its stdout and stderr into `output`. Returns
 * the wait status, or -1 with errno. */
static int run_mrw(const struct fixture *fixture, const char *arguments,
                   struct string_buffer *output)
{
    char executable[PATH_MAX], output_path[PATH_MAX], words[PATH_MAX];
    if (os_get_executable_path(executable) < 0 || path_copy(words, arguments) < 0 ||
        path_join(output_path, fixture->directories->base, "output") < 0)
        return -1;
    AUTO_STRING_LIST struct string_list argv = {};
    STRLIST_ADD(&argv, executable, "-w", mrw_workspace_primary(fixture->workspace));
    for (char *rest = words, *word; (word = strsep(&rest, " "));)
        strlist_printf(&argv, "%s%s", *word == '@' ? fixture->base : "", word + (*word == '@'));
    if (argv.arena.failed) {
        errno = ENOMEM;
        return -1;
    }

    AUTO_CLOSE int fd = open(output_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    pid_t pid = fd < 0 ? -1 : spawn_process(argv.items, environ, (int[]){SPAWN_DEV_NULL, fd, fd});
    int status;
    if (pid < 0 || waitpid(pid, &status, 0) < 0 ||
        read_file_at(AT_FDCWD, output_path, OUTPUT_SIZE_MAX, output) < 0)
        return -1;
    return status;
}

/* Modifies `text`. A number that is a component of a path does not match. */
static bool contains_pid(char *text, pid_t pid)
{
    char digits[16];
    snprintf(digits, sizeof digits, "%d", (int)pid);
    for (const char *word; (word = strsep(&text, " \n,;:()`"));)
        if (strcmp(word, digits) == 0)
            return true;
    return false;
}

static int run_mutation(const struct fixture *fixture, const char *arguments, pid_t worker_pid,
                        struct change_outcome *outcome, struct error *err)
{
    AUTO_BUFFER struct string_buffer output = {};
    int status = run_mrw(fixture, arguments, &output);
    if (status < 0)
        return fail_errno(err, "cannot run `mrw %s`", arguments);
    if (status != 0 && !(worker_pid && strstr(output.data, "mrw: revocation-incomplete: ")))
        return fail(err, MRW_E_IO, "`mrw %s` failed in %s: %s", arguments, fixture->base,
                    output.data);
    outcome->is_incomplete |= status != 0;
    outcome->names_command |= worker_pid && contains_pid(output.data, worker_pid);
    return 0;
}

static int hold_directory(const struct fixture *fixture, const struct setup_step *step,
                          const struct worker_process *worker, struct error *err)
{
    char path[PATH_MAX];
    if (fixture_expand_path(fixture, step->path, "", path) < 0)
        return fail_errno(err, "cannot expand %s", step->path);
    enum action action = step->kind == HOLD_CWD ? ACTION_CHDIR : ACTION_OPEN_BASE;
    int result = worker_process_run_action(worker, action, path, "", err);
    if (result <= 0)
        return result;
    errno = result;
    return fail_errno(err, "the worker process cannot open %s", path);
}

int live_change_apply(const struct scenario *change, const struct fixture *fixture,
                      const struct worker_process *worker, struct change_outcome *outcome,
                      struct error *err)
{
    *outcome = (struct change_outcome){};
    int result = 0;
    for (const struct setup_step *step = change->steps; step->path && result == 0; step++) {
        if (step->kind == RUN_MRW) {
            result = run_mutation(fixture, step->path, worker->pid, outcome, err);
        } else if (step->kind == HOLD_CWD || step->kind == HOLD_DESCRIPTOR) {
            result = worker->pid ? hold_directory(fixture, step, worker, err) : 0;
        } else {
            result = fixture_run_step(fixture, step, err);
            outcome->is_on_disk = true;
        }
    }
    return result;
}
