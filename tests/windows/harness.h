/* The harness of the Windows tests, since cmocka is not packaged for mingw-w64. Each test has its
 * own temporary directory, with the subdirectories app, lib, other and temp. */
#pragma once

#include "path.h"

#define TEST(name)                                                 \
    static void name(void);                                        \
    static __attribute__((constructor)) void register_##name(void) \
    {                                                              \
        add_test(#name, name);                                     \
    }                                                              \
    static void name(void)

void add_test(const char *name, void (*test)(void));

/* A failed check prints last_error and exits the program. */
#define CHECK(condition) \
    ((condition) ? (void)0 : report_failed_check(__FILE__, __LINE__, #condition))
#define ASSERT_SUCCESS(call) CHECK((call) == 0)
#define ASSERT_ERROR(text, call) CHECK((call) < 0 && wcsstr(last_error, text))
[[noreturn]] void report_failed_check(const char *file, int line, const char *condition);

#define ARGS(...) ((wchar_t *[]){__VA_ARGS__, nullptr})

/* Returns a path in the test's directory. The string is never freed. */
wchar_t *get_test_path(const wchar_t *relative);
/* Returns the path of `name` in the directory of the test executable. */
wchar_t *get_build_path(const wchar_t *name);
#define RUNNER get_build_path(L"mrw-acl-run.exe")
#define PROBE get_build_path(L"probe.exe")
/* The runner's arguments for the test's app and temp directories. */
#define IN_MODE(mode) \
    L"--workspace", get_test_path(L"app"), L"--temp", get_test_path(L"temp"), L"--mode", mode

bool path_exists(const wchar_t *path);
void create_file(const wchar_t *path, const char *content);
/* Needs no privilege, unlike a symbolic link. Returns false where the system has no junctions. */
bool create_junction(const wchar_t *link, const wchar_t *target);
/* Marks the test as skipped. Use it as `return skip_test("reason");`. */
void skip_test(const char *reason);

struct child {
    HANDLE process, input, output;
    DWORD exit_code;
    char output_text[1 << 16]; /* stdout and stderr, which share one pipe */
};

/* `flags` are those of CreateProcess(). */
void child_start(struct child *child, DWORD flags, wchar_t *const argv[]);
/* Reads until the child has printed `text`. */
void wait_for_output(struct child *child, const char *text);
/* Closes the child's stdin, reads its output to end of file, and waits for it to exit. */
void child_wait(struct child *child);
/* Calls child_start() and child_wait(). The result is valid until the next call. */
const struct child *run_program(wchar_t *const argv[]);
