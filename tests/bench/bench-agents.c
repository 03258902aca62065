/* bench-agents LABEL EVENT_FILE...: compares `mrw hook claude` on each event with `mrw --version`,
 * which measures process startup, and `mrw agent true` with `mrw run true`. */
#include <fcntl.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "bench/bench.h"
#include "support/checked.h"

static void run_hook(void *event)
{
    AUTO_CLOSE int input = open_checked(event, O_RDONLY);
    dup2(input, STDIN_FILENO);
    bench_run_argv((const char *[]){"mrw", "hook", "claude", nullptr});
}

static void compare_benchmarks(const char *label, const char *name, struct benchmark pair[2])
{
    AUTO_CLOSE int stdout_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    AUTO_CLOSE int null_fd = open_checked("/dev/null", O_WRONLY);
    char row_name[64];

    dup2(null_fd, STDOUT_FILENO);
    bench_measure(pair, 2, 101, 1);
    dup2(stdout_fd, STDOUT_FILENO);
    snprintf(row_name, sizeof row_name, "%s, %s", label, name);
    bench_report(row_name, &pair[0], &pair[1]);
}

int main(int argc, char **argv)
{
    const char *version[] = {"mrw", "--version", nullptr};
    const char *agent[] = {"mrw", "agent", "true", nullptr},
               *run[] = {"mrw", "run", "true", nullptr};

    for (int i = 2; i < argc; i++)
        compare_benchmarks(argv[1], argv[i],
                           (struct benchmark[]){{"mrw hook claude", run_hook, argv[i], 0},
                                                {"mrw --version", bench_run_argv, version, 0}});
    compare_benchmarks(argv[1], "starting an agent",
                       (struct benchmark[]){{"mrw agent", bench_run_argv, agent, 0},
                                            {"mrw run", bench_run_argv, run, 0}});
    return 0;
}
