/* swap-race MRW PRIMARY OUTSIDE WRITES: writes below PRIMARY/swapped while a thread repeatedly
 * exchanges that directory with a symlink to OUTSIDE. The caller inspects OUTSIDE afterwards.
 *
 * Prints the numbers of successful and failed writes. If MRW is "-", realpath() and a prefix check
 * replace the fence until one write reaches OUTSIDE, which proves that the race is reproducible. */
#include "support/checked.h"

#include <fcntl.h>
#include <mrw/mrw.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "parity/operations.h"

static atomic_bool finished;

static void *run_swap_loop(void *unused)
{
    while (!finished) {
        if (renameat2(AT_FDCWD, "swapped", AT_FDCWD, "spare", RENAME_EXCHANGE) < 0) {
            perror("renameat2");
            exit(1);
        }
    }
    return unused;
}

static bool write_with_realpath_check(const char *primary)
{
    char resolved[PATH_MAX];
    return realpath("swapped", resolved) && path_is_within(resolved, primary) &&
           run_syscall_action(ACTION_CREATE, "swapped/new", "") == 0;
}

/* Cycles through the operations, on both the lexical and the symlink-resolving code path of the
 * fence. OUTSIDE contains "victim" for the operations that need an existing file. */
static bool write_fenced(mrw_workspace *workspace, long iteration)
{
    static const struct {
        enum action action;
        const char *path, *other;
    } writes[] = {
        {ACTION_CREATE, "swapped/victim", ""},
        {ACTION_APPEND, "swapped/victim", ""},
        {ACTION_APPEND, "by-link/victim", ""},
        {ACTION_CREATE, "swapped/../swapped/new", ""},
        {ACTION_TRUNCATE, "swapped/victim", ""},
        {ACTION_CHMOD, "swapped/victim", ""},
        {ACTION_TOUCH, "by-link/victim", ""},
        {ACTION_LINK, "swapped/victim", "swapped/linked"},
        {ACTION_UNLINK, "swapped/linked", ""},
        {ACTION_RENAME, "swapped/victim", "swapped/new"},
        {ACTION_SYMLINK, "swapped/symlink", "anywhere"},
        {ACTION_UNLINK, "swapped/symlink", ""},
        {ACTION_MKDIR, "swapped/directory", ""},
        {ACTION_REMOVE_TREE, "swapped/directory", ""},
        {ACTION_UNLINK, "swapped/victim", ""},
    };
    /* An atomic write costs an fsync, so it runs only once in 500 iterations. */
    if (iteration % 500 == 0)
        return run_fence_action(workspace, nullptr, ACTION_OVERWRITE, "swapped/victim", "") == 0;
    size_t i = iteration % COUNT_OF(writes);
    return run_fence_action(workspace, nullptr, writes[i].action, writes[i].path,
                            writes[i].other) == 0;
}

int main(int argc, char **argv)
{
    char outside_file[PATH_MAX];
    if (argc != 5 || chdir(argv[2]) < 0 || mkdir("swapped", 0755) < 0 ||
        symlink(argv[3], "spare") < 0 || symlink("swapped", "by-link") < 0 ||
        path_join(outside_file, argv[3], "new") < 0)
        return 2;
    bool is_unfenced = strcmp(argv[1], "-") == 0;
    mrw_workspace *workspace =
        is_unfenced ? nullptr
                    : mrw_workspace_open(argv[2], &(mrw_options){nullptr, argv[1]}, nullptr);
    pthread_t swap_thread;
    if ((!is_unfenced && !workspace) ||
        pthread_create(&swap_thread, nullptr, run_swap_loop, nullptr) != 0)
        return 2;

    long writes = parse_int_checked(argv[4]), iteration = 0, success_count = 0;
    for (; iteration < writes && !(is_unfenced && access(outside_file, F_OK) == 0); iteration++)
        success_count +=
            is_unfenced ? write_with_realpath_check(argv[2]) : write_fenced(workspace, iteration);
    finished = true;
    pthread_join(swap_thread, nullptr);
    mrw_workspace_close(workspace);
    printf("%ld %ld\n", success_count, iteration - success_count);
    return 0;
}
