/* Interleaved timing. Each round runs every benchmark once, so that noise affects all equally. The
 * median is reported. */
#pragma once

#include <stddef.h>

struct benchmark {
    const char *name;
    void (*run)(void *argument); /* one operation; exits on failure */
    void *argument;
    double median_us; /* of one operation; set by bench_measure() */
};

/* Times `rounds` batches of `batch_size` operations per benchmark, after warm-up rounds.
 * The environment variable BENCH_ROUNDS overrides `rounds`. */
void bench_measure(struct benchmark benchmarks[], size_t count, int rounds, int batch_size);
/* Prints `row_name`, both medians, and the speedup of `measured` over `peer`, which may be NULL. */
void bench_report(const char *row_name, const struct benchmark *measured,
                  const struct benchmark *peer);

/* A `run` that spawns its argument, a NULL-terminated argv, and waits for exit status 0. */
void bench_run_argv(void *argv);
