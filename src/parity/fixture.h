/* The temporary directories of a suite run, and the workspace of one scenario in them. */
#pragma once

#include <limits.h>

#include "base/error.h"
#include "parity/expectations.h"

/* Each path is canonical, or "" if the directory was not created, as without /dev/shm. */
struct test_directories {
    char base[PATH_MAX], tmp[PATH_MAX], shm[PATH_MAX], state[PATH_MAX];
};

/* Creates `base` in `parent`. Sets HOME and MRW_HOME, so that the user's records do not apply to
 * this process or its children, and a short MRW_IDLE_MS, because each scenario and mode starts a
 * supervisor. Changes the cwd to /, which every provider can enter. */
int test_directories_create(struct test_directories *directories, const char *parent,
                            struct error *err);
/* Also stops the suite's daemon. */
void test_directories_remove(struct test_directories *directories);

/* The caller sets `scenario` and `directories`, and zero-initializes the other fields. */
struct fixture {
    const struct scenario *scenario;
    const struct test_directories *directories;
    mrw_workspace *workspace;
    char base[PATH_MAX], tmp[PATH_MAX], cache[PATH_MAX];
};

/* Creates the scenario's files and records, in a new directory on each call. */
int fixture_set_up(struct fixture *fixture, struct error *err);
void fixture_tear_down(struct fixture *fixture);
int fixture_run_step(const struct fixture *fixture, const struct setup_step *step,
                     struct error *err);

/* These return 0, or -1 with errno. The first expands a scenario's `path` and appends `suffix`;
 * ENOENT means that this system lacks its base directory. */
int fixture_expand_path(const struct fixture *fixture, const char *path, const char *suffix,
                        char out[PATH_MAX]);
int fixture_write_file(const char *path, const char *content);
