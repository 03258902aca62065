/* One operation on one test path. Its effect is read from disk, not from its return value. */
#pragma once

#include "parity/fixture.h"

/* The attributes that an operation can change. All are zero for a missing entry. */
struct stat_snapshot {
    long long mode, size, link_count, inode, mtime;
};

struct test_case {
    const struct test_path *test_path;
    const struct test_operation *operation;
    char arguments[2][PATH_MAX];
    char operand[PATH_MAX], peer[PATH_MAX], subdirectory[PATH_MAX]; /* resolved; "" if unused */
    struct stat_snapshot before[2];                                 /* of `operand` and `peer` */
};

/* Returns the test path at which the peer of `operation` is located. It may be `test_path`. */
const struct test_path *get_peer_test_path(const struct scenario *scenario,
                                           const struct test_path *test_path,
                                           const struct test_operation *operation);

int test_case_set_up(struct test_case *test, const struct fixture *fixture,
                     const struct test_path *test_path, const struct test_operation *operation,
                     struct error *err);
/* Returns arguments[index] as a provider's command passes it: see `test_path.is_relative`. */
const char *test_case_get_command_argument(const struct test_case *test, int index);
/* Restores the files. Returns 1 if they had changed since test_case_set_up(), 0 if not, or -1. */
int test_case_tear_down(const struct test_case *test, struct error *err);
