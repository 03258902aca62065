/* A cmocka fixture with a temporary directory and a real daemon. The directory is the cwd, and
 * contains home, app (the primary), lib (a root) and other. */
#pragma once

#include <limits.h>
#include <mrw/mrw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The workspace of app. */
extern mrw_workspace *workspace;
/* The error output argument of a call that assert_error() checks. */
extern mrw_error *error;

int setup_fixture(void **state);
int teardown_fixture(void **state);
#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, setup_fixture, teardown_fixture)

/* Returns `path` joined to the fixture directory. The result is valid until the end of the
 * block. */
#define FIXTURE_PATH(path) get_fixture_path((char[PATH_MAX]){0}, path)
const char *get_fixture_path(char out[PATH_MAX], const char *path);

/* Runs `command` with the shell in the fixture directory, and asserts exit status 0. */
void run_shell(const char *command);
void create_file(const char *path, const char *content);
void assert_file_content(const char *path, const char *content);
void assert_path_absent(const char *path);

#define assert_ok(call) assert_int_equal(call, 0)
/* Asserts that `call` returns -1 and sets `error` to `code` and `rule`. */
#define assert_error(call, code, rule)                                   \
    do {                                                                 \
        assert_int_equal(call, -1);                                      \
        assert_string_equal(mrw_code_name(mrw_error_code(error)), code); \
        assert_string_equal(mrw_error_rule(error), rule);                \
        mrw_error_free(error);                                           \
    } while (0)
