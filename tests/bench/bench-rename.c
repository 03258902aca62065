/* bench-rename ROOT
 *
 * Times rename() within the cwd, which is the primary, and between the cwd and ROOT. Then counts
 * the calls that fail with EINTR under a 1 kHz timer whose handler lacks SA_RESTART. Each
 * configuration is one long-running `bench-rename --worker ROOT`, so no launch is included. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/path.h"
#include "base/subprocess.h"
#include "bench/bench.h"
#include "support/checked.h"

constexpr int BATCH_CALL_COUNT = 200;
constexpr int TIMER_CALL_COUNT = 50'000;

struct rename_request {
    int call_count;
    bool crosses_roots, has_timer;
};

struct rename_response {
    int interrupted_count, signal_count;
};

/* The argument of a benchmark. */
struct rename_batch {
    int worker_fd;
    bool crosses_roots;
};

static volatile sig_atomic_t signal_count;

static void count_signal(int)
{
    signal_count++;
}

static void set_timer(int interval_us)
{
    struct timeval interval = {.tv_usec = interval_us};
    setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, nullptr);
}

/* Renames the file paths[0] to paths[1] and back. An interrupted call must have had no effect. */
static struct rename_response run_renames(const char *const paths[2], struct rename_request request)
{
    int source = 0, interrupted_count = 0;
    signal_count = 0;
    set_timer(request.has_timer ? 1000 : 0);
    for (int i = 0; i < request.call_count; i++) {
        if (rename(paths[source], paths[!source]) == 0)
            source = !source;
        else if (errno == EINTR)
            interrupted_count++;
        else
            exit_with_error("cannot rename %s to %s: %s", paths[source], paths[!source],
                            strerror(errno));
    }
    set_timer(0);
    if (source == 1 && rename(paths[1], paths[0]) < 0)
        exit_with_error("cannot rename %s to %s: %s", paths[1], paths[0], strerror(errno));
    return (struct rename_response){interrupted_count, signal_count};
}

static int serve_requests(const char *root)
{
    char root_path[PATH_MAX];
    path_join(root_path, root, "renamed");
    close(open_checked("original", O_WRONLY | O_CREAT));
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_signal}, nullptr);
    for (struct rename_request request; read(STDIN_FILENO, &request, sizeof request) > 0;) {
        const char *paths[] = {"original", request.crosses_roots ? root_path : "renamed"};
        struct rename_response response = run_renames(paths, request);
        if (write(STDOUT_FILENO, &response, sizeof response) < 0)
            return 1;
    }
    return 0;
}

/* Returns a socket that is connected to the stdin and stdout of `argv`. */
static int start_worker(char *const argv[])
{
    int fds[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds) < 0 ||
        spawn_process(argv, environ, (int[]){fds[1], fds[1], SPAWN_INHERIT}) < 0)
        exit_with_error("cannot start %s: %s", argv[0], strerror(errno));
    close(fds[1]);
    return fds[0];
}

static struct rename_response call_worker(int worker_fd, struct rename_request request)
{
    struct rename_response response;
    if (send(worker_fd, &request, sizeof request, MSG_NOSIGNAL) < 0 ||
        recv(worker_fd, &response, sizeof response, 0) != sizeof response)
        exit_with_error("a worker process exited during a request");
    return response;
}

static void run_batch(void *argument)
{
    const struct rename_batch *batch = argument;
    call_worker(batch->worker_fd,
                (struct rename_request){BATCH_CALL_COUNT, batch->crosses_roots, false});
}

static void report_interruptions(const char *row_name, const struct benchmark *benchmark)
{
    const struct rename_batch *batch = benchmark->argument;
    struct rename_response response = call_worker(
        batch->worker_fd, (struct rename_request){TIMER_CALL_COUNT, batch->crosses_roots, true});
    printf("%-44s  %-18s %d of %d calls (%.3f%%), %d signals\n", row_name, benchmark->name,
           response.interrupted_count, TIMER_CALL_COUNT,
           100.0 * response.interrupted_count / TIMER_CALL_COUNT, response.signal_count);
}

int main(int argc, char *argv[])
{
    if (argc == 3 && strcmp(argv[1], "--worker") == 0)
        return serve_requests(argv[2]);
    char self[PATH_MAX];
    if (argc != 2 || !realpath("/proc/self/exe", self))
        return 2;

    int unconfined = start_worker((char *[]){self, "--worker", argv[1], nullptr});
    char *confined[] = {getenv("MRW"), "run",      "--provider", "native", "--",
                        self,          "--worker", argv[1],      nullptr};
    unsetenv("MRW_INTERCEPT");
    int native = start_worker(confined);
    setenv("MRW_INTERCEPT", "off", 1);
    int unintercepted = start_worker(confined);
    /* Every worker creates the file before any of them renames it. */
    const int worker_fds[] = {unconfined, native, unintercepted};
    for (size_t i = 0; i < COUNT_OF(worker_fds); i++)
        call_worker(worker_fds[i], (struct rename_request){});

    enum {
        WITHIN_UNCONFINED,
        WITHIN_NATIVE,
        WITHIN_OFF,
        ACROSS_UNCONFINED,
        ACROSS_NATIVE
    };
    struct benchmark benchmarks[] = {
        [WITHIN_UNCONFINED] = {"unconfined", run_batch, &(struct rename_batch){unconfined, false},
                               0},
        [WITHIN_NATIVE] = {"native", run_batch, &(struct rename_batch){native, false}, 0},
        [WITHIN_OFF] = {"MRW_INTERCEPT=off", run_batch,
                        &(struct rename_batch){unintercepted, false}, 0},
        [ACROSS_UNCONFINED] = {"unconfined", run_batch, &(struct rename_batch){unconfined, true},
                               0},
        [ACROSS_NATIVE] = {"native", run_batch, &(struct rename_batch){native, true}, 0},
    };
    bench_measure(benchmarks, COUNT_OF(benchmarks), 101, 1);
    for (size_t i = 0; i < COUNT_OF(benchmarks); i++)
        benchmarks[i].median_us /= BATCH_CALL_COUNT;
    bench_report("rename in one directory", &benchmarks[WITHIN_NATIVE],
                 &benchmarks[WITHIN_UNCONFINED]);
    bench_report("rename in one directory", &benchmarks[WITHIN_OFF],
                 &benchmarks[WITHIN_UNCONFINED]);
    bench_report("rename across two roots", &benchmarks[ACROSS_NATIVE],
                 &benchmarks[ACROSS_UNCONFINED]);
    report_interruptions("EINTR at 1 kHz, in one directory", &benchmarks[WITHIN_NATIVE]);
    report_interruptions("EINTR at 1 kHz, in one directory", &benchmarks[WITHIN_OFF]);
    report_interruptions("EINTR at 1 kHz, across two roots", &benchmarks[ACROSS_NATIVE]);

    for (size_t i = 0; i < COUNT_OF(worker_fds); i++)
        close(worker_fds[i]);
    while (wait(nullptr) > 0)
        continue;
    return 0;
}
