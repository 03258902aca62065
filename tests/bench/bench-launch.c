/* bench-launch ROOT...
 *
 * Times the launch of a confined /bin/true in the workspace of the cwd, which has each ROOT:
 * through `mrw run`, mrw_spawn() and each installed peer sandbox. The peers receive the same
 * directories as arguments and query no registry. With NATIVE_ONLY=yes, it compares only `mrw run`
 * under the native provider with bwrap. A "first launch" also starts its instance's supervisor. */
#include <mrw/mrw.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "base/string_buffer.h"
#include "base/string_list.h"
#include "bench/bench.h"

static char *const command[] = {"/bin/true", nullptr};
static mrw_workspace *workspace;

static void spawn_command(void *provider)
{
    mrw_error *error = nullptr;
    int status = -1;
    pid_t pid = mrw_spawn(workspace, nullptr, &(mrw_spawn_options){.sandbox.provider = provider},
                          command, &error);
    if (pid < 0 || waitpid(pid, &status, 0) < 0 || status != 0) {
        fprintf(stderr, "mrw_spawn: %s\n",
                error ? mrw_error_message(error) : "the command did not exit with status 0");
        exit(1);
    }
}

static struct benchmark create_argv_benchmark(const char *name, struct string_list *argv)
{
    strlist_add(argv, "--");
    strlist_add_all(argv, command);
    return (struct benchmark){name, bench_run_argv, argv->items, 0};
}

static struct benchmark create_run_benchmark(const char *name, const char *variable,
                                             const char *provider, struct string_list *argv)
{
    STRLIST_ADD(argv, getenv(variable), "run", "--provider", provider);
    return create_argv_benchmark(name, argv);
}

static struct benchmark create_bwrap_benchmark(char *const directories[], struct string_list *argv)
{
    STRLIST_ADD(argv, getenv("BWRAP"), "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid",
                "--proc", "/proc", "--die-with-parent", "--tmpfs", "/tmp");
    for (; *directories; directories++)
        STRLIST_ADD(argv, "--bind", *directories, *directories);
    return create_argv_benchmark("bwrap", argv);
}

static struct benchmark create_landlock_run_benchmark(char *const directories[],
                                                      struct string_list *argv)
{
    STRLIST_ADD(argv, getenv("LANDLOCK_RUN"), "--ro", "/", "--rw", "/dev/null", "--rw", "/tmp");
    for (; *directories; directories++)
        STRLIST_ADD(argv, "--rw", *directories);
    return create_argv_benchmark("landlock-run", argv);
}

static struct benchmark create_codex_benchmark(char *const directories[], struct string_list *argv)
{
    AUTO_BUFFER struct string_buffer roots = {};
    for (; *directories; directories++)
        buffer_printf(&roots, "%s\"%s\"", roots.length ? "," : "", *directories);
    STRLIST_ADD(argv, getenv("CODEX"), "sandbox", "-c", "sandbox_mode=\"workspace-write\"", "-c");
    strlist_printf(argv, "sandbox_workspace_write.writable_roots=[%s]", roots.data);
    return create_argv_benchmark("codex sandbox", argv);
}

static struct benchmark create_srt_benchmark(__attribute__((unused)) char *const directories[],
                                             struct string_list *argv)
{
    STRLIST_ADD(argv, getenv("SRT"), "--settings", getenv("SRT_SETTINGS"));
    return create_argv_benchmark("srt", argv);
}

enum {
    RUN_NATIVE,
    RUN_LANDLOCK,
    RUN_FULL_BINARY,
    SPAWN_NATIVE,
    SPAWN_LANDLOCK,
    UNCONFINED,
    FIRST_PEER,
    BENCHMARKS_MAX = FIRST_PEER + 2,
};

/* `variable` names the environment variable with a peer's path, which is unset if the peer is not
 * installed. Slow peers run fewer `rounds`. */
static const struct group {
    int rounds;
    struct {
        const char *variable;
        struct benchmark (*create_benchmark)(char *const directories[], struct string_list *argv);
    } peers[2];
} groups[] = {
    {200, {{"BWRAP", create_bwrap_benchmark}, {"LANDLOCK_RUN", create_landlock_run_benchmark}}},
    {7, {{"CODEX", create_codex_benchmark}, {"SRT", create_srt_benchmark}}},
};

static void run_group(const struct group *group, char *const directories[], const char *row_name)
{
    struct string_list argvs[BENCHMARKS_MAX] = {};
    struct benchmark benchmarks[BENCHMARKS_MAX] = {
        [RUN_NATIVE] = create_run_benchmark("mrw run, native", "MRW", "native", &argvs[RUN_NATIVE]),
        [RUN_LANDLOCK] =
            create_run_benchmark("mrw run, landlock", "MRW", "landlock", &argvs[RUN_LANDLOCK]),
        [RUN_FULL_BINARY] = create_run_benchmark("full mrw, native", "MRW_FULL_BINARY", "native",
                                                 &argvs[RUN_FULL_BINARY]),
        [SPAWN_NATIVE] = {"mrw_spawn, native", spawn_command, "native", 0},
        [SPAWN_LANDLOCK] = {"mrw_spawn, landlock", spawn_command, "landlock", 0},
        [UNCONFINED] = {"unconfined", bench_run_argv, (void *)command, 0},
    };
    size_t benchmark_count = FIRST_PEER;
    for (size_t i = 0; i < COUNT_OF(group->peers); i++) {
        if (getenv(group->peers[i].variable)) {
            benchmarks[benchmark_count] =
                group->peers[i].create_benchmark(directories, &argvs[benchmark_count]);
            benchmark_count++;
        }
    }

    if (group == groups || benchmark_count > FIRST_PEER)
        bench_measure(benchmarks, benchmark_count, group->rounds, 1);
    if (group == groups)
        bench_report(row_name, &benchmarks[UNCONFINED], nullptr);
    for (size_t peer = FIRST_PEER; peer < benchmark_count; peer++)
        for (size_t measured = 0; measured < (group == groups ? UNCONFINED : 1); measured++)
            bench_report(row_name, &benchmarks[measured], &benchmarks[peer]);
    for (size_t i = 0; i < COUNT_OF(argvs); i++)
        strlist_clear(&argvs[i]);
}

/* The unconfined launch separates the two, since bwrap's namespaces are freed after it exits. */
static void compare_native_with_bwrap(char *const directories[], const char *row_name)
{
    AUTO_STRING_LIST struct string_list native = {}, bwrap = {};
    struct benchmark benchmarks[] = {
        create_run_benchmark("mrw run, native", "MRW", "native", &native),
        {"unconfined", bench_run_argv, (void *)command, 0},
        create_bwrap_benchmark(directories, &bwrap),
    };
    bench_measure(benchmarks, COUNT_OF(benchmarks), groups[0].rounds, 1);
    bench_report(row_name, &benchmarks[0], &benchmarks[2]);
}

/* A tool name is part of an instance's identity, so each call starts a supervisor. */
static void launch_in_new_instance(void *)
{
    static int launch_count;
    char tool[32];
    snprintf(tool, sizeof tool, "tool-%d", launch_count++);
    bench_run_argv((char *[]){getenv("MRW"), "run", "--provider", "native", "--tool", tool, "--",
                              command[0], nullptr});
}

static void wait_for_idle_timeout(void *)
{
    usleep(30'000);
}

/* Each supervisor exits during the pause, so its teardown is not part of the next sample. */
static void compare_first_launch_with_bwrap(char *const directories[], const char *row_name)
{
    AUTO_STRING_LIST struct string_list bwrap = {};
    const struct benchmark pause = {"pause", wait_for_idle_timeout, nullptr, 0};
    struct benchmark benchmarks[] = {pause,
                                     {"mrw run, native", launch_in_new_instance, nullptr, 0},
                                     pause,
                                     create_bwrap_benchmark(directories, &bwrap),
                                     pause};
    setenv("MRW_IDLE_MS", "10", 1);
    bench_measure(benchmarks, COUNT_OF(benchmarks), 25, 1);
    unsetenv("MRW_IDLE_MS");
    char first_row_name[80];
    snprintf(first_row_name, sizeof first_row_name, "first %s", row_name);
    bench_report(first_row_name, &benchmarks[1], &benchmarks[3]);
}

int main(int argc, char *argv[])
{
    AUTO_FREE char *primary = getcwd(nullptr, 0);
    workspace = mrw_workspace_open(primary, &(mrw_options){.executable = getenv("MRW")}, nullptr);
    if (!workspace)
        return 1;
    argv[0] = primary;
    char row_name[64];
    snprintf(row_name, sizeof row_name, "launch, %d root%s", argc - 1, argc == 2 ? "" : "s");
    if (strcmp(getenv("NATIVE_ONLY") ?: "no", "yes") == 0)
        compare_native_with_bwrap(argv, row_name);
    else
        for (size_t i = 0; i < COUNT_OF(groups); i++)
            run_group(&groups[i], argv, row_name);
    if (getenv("BWRAP"))
        compare_first_launch_with_bwrap(argv, row_name);
    mrw_workspace_close(workspace);
    return 0;
}
