/* Interleaved timing: see bench.h. */
#include "bench/bench.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>

#include "support/checked.h"

extern char **environ;

constexpr int WARM_UP_ROUNDS = 3;

static double time_batch_us(const struct benchmark *benchmark, int batch_size)
{
    struct timespec start, end;

    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < batch_size; i++)
        benchmark->run(benchmark->argument);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((double)(end.tv_sec - start.tv_sec) * 1e6 +
            (double)(end.tv_nsec - start.tv_nsec) / 1e3) /
           batch_size;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void bench_measure(struct benchmark benchmarks[], size_t count, int rounds, int batch_size)
{
    if (getenv("BENCH_ROUNDS") && (rounds = parse_int_checked(getenv("BENCH_ROUNDS"))) == 0)
        exit_with_error("BENCH_ROUNDS must be at least 1");
    double *samples = calloc(count * rounds, sizeof(*samples));
    if (!samples)
        abort();

    for (int round = -WARM_UP_ROUNDS; round < rounds; round++) {
        /* A batch is affected by the cache state of the previous one, so the order alternates. */
        for (size_t position = 0; position < count; position++) {
            size_t i = round % 2 ? count - 1 - position : position;
            double sample = time_batch_us(&benchmarks[i], batch_size);
            if (round >= 0)
                samples[i * rounds + round] = sample;
        }
    }
    for (size_t i = 0; i < count; i++) {
        qsort(&samples[i * rounds], rounds, sizeof(*samples), compare_doubles);
        benchmarks[i].median_us = samples[i * rounds + rounds / 2];
    }
    free(samples);
}

static void print_median(const struct benchmark *benchmark)
{
    double us = benchmark->median_us;
    printf("  %-18s %8.2f %s", benchmark->name, us < 1000 ? us : us / 1000,
           us < 1000 ? "us" : "ms");
}

void bench_report(const char *row_name, const struct benchmark *measured,
                  const struct benchmark *peer)
{
    printf("%-44s", row_name);
    print_median(measured);
    if (peer) {
        print_median(peer);
        printf("  %6.2fx", peer->median_us / measured->median_us);
    }
    putchar('\n');
    fflush(stdout);
}

void bench_run_argv(void *argv)
{
    char **arguments = argv;
    pid_t pid;
    int status;

    if (posix_spawnp(&pid, arguments[0], nullptr, nullptr, arguments, environ) != 0 ||
        waitpid(pid, &status, 0) != pid || status != 0) {
        fprintf(stderr, "bench: %s failed\n", arguments[0]);
        exit(1);
    }
}
