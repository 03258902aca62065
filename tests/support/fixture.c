/* The fixture of the library's tests: see fixture.h. */
#include "support/fixture.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

mrw_workspace *workspace;
mrw_error *error;

static char fixture_directory[PATH_MAX];

const char *get_fixture_path(char out[PATH_MAX], const char *path)
{
    assert_true(snprintf(out, PATH_MAX, "%s/%s", fixture_directory, path) < PATH_MAX);
    return out;
}

void run_shell(const char *command)
{
    // NOLINTNEXTLINE(bugprone-command-processor): the tests pass their own shell commands
    assert_int_equal(system(command), 0);
}

int setup_fixture(void **state)
{
    char template[] = "/var/tmp/mrw.XXXXXX", executable[PATH_MAX];
    const char *build = getenv("MRW_BUILD");

    (void)state;
    assert_non_null(build);
    assert_non_null(mkdtemp(template));
    assert_non_null(realpath(template, fixture_directory));
    assert_ok(chdir(fixture_directory));
    umask(022);
    run_shell("mkdir home app lib other");

    snprintf(executable, sizeof(executable), "%s/bin/mrw", build);
    setenv("MRW_EXECUTABLE", executable, 1);
    setenv("HOME", FIXTURE_PATH("home"), 1);
    setenv("MRW_HOME", FIXTURE_PATH("state"), 1);
    unsetenv("XDG_CACHE_HOME");
    unsetenv("MRW_WORKSPACE");

    workspace = mrw_workspace_open(FIXTURE_PATH("app"), nullptr, nullptr);
    assert_non_null(workspace);
    return mrw_add(workspace, FIXTURE_PATH("lib"), nullptr, MRW_ACCESS_INHERIT, 0, nullptr);
}

int teardown_fixture(void **state)
{
    (void)state;
    mrw_workspace_close(workspace);
    run_shell(
        "\"$MRW_EXECUTABLE\" daemon stop >/dev/null 2>&1; chmod -R u+rwx . && rm -rf \"$PWD\"");
    return chdir("/");
}

void create_file(const char *path, const char *content)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    assert_true(fd >= 0);
    assert_int_equal(write(fd, content, strlen(content)), strlen(content));
    assert_ok(close(fd));
}

void assert_file_content(const char *path, const char *content)
{
    char actual[4096] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    assert_true(fd >= 0);
    assert_int_equal(read(fd, actual, sizeof(actual) - 1), strlen(content));
    close(fd);
    assert_string_equal(actual, content);
}

void assert_path_absent(const char *path)
{
    struct stat status;

    assert_int_equal(lstat(path, &status), -1);
}
