/* bench-mutations DIRECTORY DIRECTORY
 *
 * Times `mrw add` and `mrw remove` in the workspace of the cwd, with 100 commands running under the
 * native provider and with none. The commands are started and stopped in alternate rounds, because
 * their processes would also slow a mutation of another workspace. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/subprocess.h"
#include "bench/bench.h"
#include "support/checked.h"

constexpr int COMMAND_COUNT = 100;
constexpr int IDLE_TIMEOUT_WAIT_US = 100'000; /* longer than $MRW_IDLE_MS */

static char **directories;
static int root_index;             /* which of `directories` is a root between two rounds */
static int commands_stdin_fd = -1; /* open while the commands run; they exit at end of file */

static void run_mutation(char *name, char *directory)
{
    char *argv[] = {getenv("MRW"), name, directory, nullptr};
    int status = -1;
    pid_t pid =
        spawn_process(argv, environ, (int[]){SPAWN_DEV_NULL, SPAWN_DEV_NULL, SPAWN_INHERIT});
    if (pid < 0 || waitpid(pid, &status, 0) < 0 || status != 0)
        exit_with_error("mrw %s %s failed with wait status %d", name, directory, status);
}

/* Each add is paired with a remove of the other directory, in either order. */
static void run_paired_mutation(bool is_add, bool expects_commands)
{
    static int call_count;
    if (expects_commands != (commands_stdin_fd >= 0))
        exit_with_error("bench_measure() did not alternate the order of the benchmarks");
    run_mutation(is_add ? "add" : "remove", directories[is_add ? !root_index : root_index]);
    if (++call_count % 2 == 0)
        root_index = !root_index;
}

static void add_root(void *expects_commands)
{
    run_paired_mutation(true, *(bool *)expects_commands);
}

static void remove_root(void *expects_commands)
{
    run_paired_mutation(false, *(bool *)expects_commands);
}

static void start_commands(void)
{
    char *argv[] = {getenv("MRW"), "run", "--provider", "native",
                    "--",          "sh",  "-c",         "echo; exec cat >/dev/null",
                    nullptr};
    int input[2], output[2];
    if (pipe2(input, O_CLOEXEC) < 0 || pipe2(output, O_CLOEXEC) < 0)
        exit_with_error("cannot create a pipe");
    for (int i = 0; i < COMMAND_COUNT; i++)
        if (spawn_process(argv, environ, (int[]){input[0], output[1], SPAWN_INHERIT}) < 0)
            exit_with_error("cannot start %s", argv[0]);
    close(input[0]);
    close(output[1]);
    commands_stdin_fd = input[1];

    int started_count = 0;
    for (char newline; read(output[0], &newline, 1) == 1;)
        started_count++;
    close(output[0]);
    if (started_count != COMMAND_COUNT)
        exit_with_error("%d commands started, expected %d", started_count, COMMAND_COUNT);
}

static void stop_commands(void)
{
    close_fd(&commands_stdin_fd);
    while (wait(nullptr) > 0)
        continue;
}

/* Ends with an untimed pair of mutations, so that no sample directly follows the pause. */
static void toggle_commands(void *)
{
    if (commands_stdin_fd < 0)
        start_commands();
    else
        stop_commands();
    usleep(IDLE_TIMEOUT_WAIT_US);
    run_mutation("add", directories[!root_index]);
    run_mutation("remove", directories[!root_index]);
}

int main(int argc, char *argv[])
{
    if (argc != 3)
        return 2;
    directories = argv + 1;
    run_mutation("add", directories[root_index]);

    /* The first round runs in reverse order. */
    struct benchmark benchmarks[] = {
        {"100 commands", add_root, &(bool){true}, 0},
        {"100 commands", remove_root, &(bool){true}, 0},
        {"toggle", toggle_commands, nullptr, 0},
        {"no command", remove_root, &(bool){false}, 0},
        {"no command", add_root, &(bool){false}, 0},
    };
    bench_measure(benchmarks, COUNT_OF(benchmarks), 41, 1);
    stop_commands();
    bench_report("mrw add", &benchmarks[0], &benchmarks[4]);
    bench_report("mrw remove", &benchmarks[1], &benchmarks[3]);
    return 0;
}
