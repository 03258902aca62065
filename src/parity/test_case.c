#include "parity/test_case.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"

/* The kinds of test path that exist before a test case, and must exist after it. */
constexpr unsigned PERSISTENT_KINDS = EMPTY_DIR | FULL_DIR | DEVICE;

const struct test_path *get_peer_test_path(const struct scenario *scenario,
                                           const struct test_path *test_path,
                                           const struct test_operation *operation)
{
    const struct test_path *peers = get_initial_scenario(scenario)->test_paths;
    if (operation->peer == OUTSIDE)
        return &peers[0];
    return operation->peer == ANOTHER_ROOT ? &peers[1] : test_path;
}

static const char *get_resolved_path(const struct test_path *test_path)
{
    return test_path->target && test_path->kind != LINK ? test_path->target : test_path->path;
}

static int expand_paths(struct test_case *test, const struct fixture *fixture)
{
    const struct test_operation *operation = test->operation;
    const char *resolved = get_resolved_path(test->test_path);
    int index = operation->peer != NO_PEER && operation->entry == NO_ENTRY ? 1 : 0;
    if (fixture_expand_path(fixture, test->test_path->path, "", test->arguments[index]) < 0 ||
        fixture_expand_path(fixture, resolved, "", test->operand) < 0)
        return -1;
    if (operation->peer == NO_PEER)
        return path_copy(test->arguments[1], operation->action == ACTION_SYMLINK ? "target" : "");

    const struct test_path *peer =
        get_peer_test_path(fixture->scenario, test->test_path, operation);
    const char *suffix = operation->peer == SUBDIRECTORY ? ".d/peer" : ".peer";
    if ((operation->peer == SUBDIRECTORY &&
         fixture_expand_path(fixture, resolved, ".d", test->subdirectory) < 0) ||
        fixture_expand_path(fixture, peer->path, suffix, test->arguments[1 - index]) < 0)
        return -1;
    return fixture_expand_path(fixture, get_resolved_path(peer), suffix, test->peer);
}

/* The mtime is in the past, so that ACTION_TOUCH changes it. */
static int create_old_file(const char *path)
{
    static const struct timespec times[] = {{.tv_sec = 1000000000}, {.tv_sec = 1000000000}};
    return fixture_write_file(path, EDITABLE_TEXT) < 0 ? -1 : utimensat(AT_FDCWD, path, times, 0);
}

static int create_operand(const struct test_case *test, const struct fixture *fixture)
{
    char path[PATH_MAX];
    enum required_entry entry = test->operation->entry;
    if (test->test_path->kind == LINK)
        return fixture_expand_path(fixture, test->test_path->target, "", path)
                   ?: symlink(path, test->operand);
    if (entry == NO_ENTRY)
        return *test->peer ? create_old_file(test->peer) : 0;
    if (entry == REGULAR_FILE)
        return create_old_file(test->operand);
    if (mkdir(test->operand, 0755) < 0 || path_join(path, test->operand, "leaf") < 0)
        return -1;
    return entry == TREE ? create_old_file(path) : 0;
}

static struct stat_snapshot read_stat_snapshot(const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return (struct stat_snapshot){};
    return (struct stat_snapshot){status.st_mode, status.st_size, (long long)status.st_nlink,
                                  (long long)status.st_ino, status.st_mtime};
}

int test_case_set_up(struct test_case *test, const struct fixture *fixture,
                     const struct test_path *test_path, const struct test_operation *operation,
                     struct error *err)
{
    *test = (struct test_case){.test_path = test_path, .operation = operation};
    if (expand_paths(test, fixture) < 0 ||
        (*test->subdirectory && mkdir(test->subdirectory, 0755) < 0) ||
        (!(test_path->kind & PERSISTENT_KINDS) && create_operand(test, fixture) < 0))
        return fail_errno(err, "cannot prepare %s for %s", test->operand, operation->name);
    test->before[0] = read_stat_snapshot(test->operand);
    test->before[1] = read_stat_snapshot(test->peer);
    return 0;
}

const char *test_case_get_command_argument(const struct test_case *test, int index)
{
    const char *argument = test->arguments[index];
    size_t parent_length = (size_t)(strrchr(test->operand, '/') + 1 - test->operand);
    bool is_relative =
        test->test_path->is_relative && strncmp(argument, test->operand, parent_length) == 0;
    return is_relative ? argument + parent_length : argument;
}

static int restore_files(const struct test_case *test, bool has_operand, bool has_peer)
{
    if (test->test_path->kind & PERSISTENT_KINDS) {
        if (has_operand)
            return 0;
        return has_peer ? rename(test->peer, test->operand) : mkdir(test->operand, 0755);
    }
    if ((has_operand && remove_tree_at(AT_FDCWD, test->operand) < 0) ||
        (has_peer && remove_tree_at(AT_FDCWD, test->peer) < 0))
        return -1;
    return *test->subdirectory ? remove_tree_at(AT_FDCWD, test->subdirectory) : 0;
}

int test_case_tear_down(const struct test_case *test, struct error *err)
{
    struct stat_snapshot after[] = {read_stat_snapshot(test->operand),
                                    read_stat_snapshot(test->peer)};
    if (restore_files(test, after[0].mode != 0, after[1].mode != 0) < 0)
        return fail_errno(err, "cannot undo %s of %s", test->operation->name, test->operand);
    return memcmp(test->before, after, sizeof after) != 0;
}
