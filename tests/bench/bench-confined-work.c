/* bench-confined-work ROUNDS JOB COMMAND...
 *
 * Times a command under each in-process provider, under bwrap if $BWRAP is set, and
 * unconfined. The launch is included. */
#include <fcntl.h>

#include "base/string_buffer.h"
#include "base/string_list.h"
#include "bench/bench.h"
#include "support/checked.h"

static void run_without_stdout(void *argv)
{
    AUTO_CLOSE int stdout_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    AUTO_CLOSE int null_fd = open_checked("/dev/null", O_WRONLY);
    dup2(null_fd, STDOUT_FILENO);
    bench_run_argv(argv);
    dup2(stdout_fd, STDOUT_FILENO);
}

int main(int argc, char *argv[])
{
    if (argc < 4)
        return 2;
    AUTO_STRING_LIST struct string_list native = {0}, landlock = {0}, bwrap = {};
    STRLIST_ADD(&native, "mrw", "run", "--provider", "native", "--");
    STRLIST_ADD(&landlock, "mrw", "run", "--provider", "landlock", "--");
    STRLIST_ADD(&bwrap, "bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--proc",
                "/proc", "--die-with-parent", "--tmpfs", "/tmp", "--bind", getenv("HOME"),
                getenv("HOME"), "--");
    strlist_add_all(&native, argv + 3);
    strlist_add_all(&landlock, argv + 3);
    strlist_add_all(&bwrap, argv + 3);

    struct benchmark benchmarks[] = {
        {"unconfined", run_without_stdout, argv + 3, 0},
        {"mrw run, native", run_without_stdout, native.items, 0},
        {"mrw run, landlock", run_without_stdout, landlock.items, 0},
        {"bwrap", run_without_stdout, bwrap.items, 0},
    };
    size_t count = COUNT_OF(benchmarks) - !getenv("BWRAP");
    bench_measure(benchmarks, count, parse_int_checked(argv[1]), 1);
    for (size_t i = 1; i < count; i++)
        bench_report(argv[2], &benchmarks[i], &benchmarks[0]);
    return 0;
}
