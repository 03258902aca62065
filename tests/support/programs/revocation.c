/* revocation MRW PRIMARY ROOT ROUNDS: one process grants and revokes ROOT, while other processes
 * write to it continuously through separate handles. A write that starts after a revocation has
 * returned must be denied. Each round waits until every writer has been both allowed and denied. */
#include "support/checked.h"

#include <mrw/mrw.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/path.h"
#include "parity/operations.h"

constexpr int WRITER_COUNT = 3;
constexpr int FINISHED = -1;

/* `phase` is odd from the return of a revocation until just before the next grant. */
static struct shared_state {
    atomic_long phase;
    atomic_long confirmed_phase[WRITER_COUNT]; /* last phase with the expected result */
} *shared;

static int run_writer(mrw_workspace *workspace, const char *root, int writer)
{
    char path[PATH_MAX];
    if (!workspace || path_join(path, root, "file") < 0)
        return 2;
    for (long phase; (phase = shared->phase) != FINISHED;) {
        int error = run_fence_action(workspace, nullptr, ACTION_CREATE, path, "");
        bool revoked = phase % 2 == 1;
        if (error == 0 && revoked && shared->phase == phase) {
            fprintf(stderr, "a write was allowed after revocation %ld had returned\n", phase / 2);
            return 1;
        }
        if (error == (revoked ? EACCES : 0))
            shared->confirmed_phase[writer] = phase;
    }
    return 0;
}

/* Waits until every writer confirms the current phase. Returns false if a writer exited. */
static bool wait_for_writers(void)
{
    for (int writer = 0; writer < WRITER_COUNT; writer++) {
        while (shared->confirmed_phase[writer] != shared->phase) {
            if (waitpid(-1, nullptr, WNOHANG) != 0)
                return false;
            usleep(100);
        }
    }
    return true;
}

/* Revokes by removal, read-only access or cap, depending on `round`. The writers pass no tool name,
 * so every cap applies to them. */
static int set_granted(mrw_workspace *workspace, const char *root, long round, bool granted)
{
    switch (round % 3) {
    case 0:
        return granted ? mrw_add(workspace, root, nullptr, MRW_ACCESS_INHERIT, 0, nullptr)
                       : mrw_remove(workspace, root, nullptr);
    case 1:
        return mrw_set_access(workspace, root, granted ? MRW_ACCESS_INHERIT : MRW_ACCESS_READ_ONLY,
                              nullptr);
    default:
        return mrw_cap(workspace, "tool", !granted, nullptr);
    }
}

static bool run_rounds(mrw_workspace *workspace, const char *root, long rounds)
{
    for (long round = 0; round < rounds; round++) {
        if (!wait_for_writers() || set_granted(workspace, root, round, false) < 0)
            return false;
        shared->phase++;
        if (!wait_for_writers())
            return false;
        shared->phase++;
        if (set_granted(workspace, root, round, true) < 0)
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    shared =
        mmap(nullptr, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (argc != 5 || shared == MAP_FAILED)
        return 2;
    mrw_options options = {nullptr, argv[1]};
    mrw_workspace *workspace = mrw_workspace_open(argv[2], &options, nullptr);
    if (!workspace || set_granted(workspace, argv[3], 0, true) < 0 ||
        mrw_check(workspace, nullptr, argv[3], nullptr) < 0)
        return 2;

    shared->phase = 2;
    for (int writer = 0; writer < WRITER_COUNT; writer++) {
        if (fork() != 0)
            continue;
        /* Writer 0 uses the inherited handle, including its cached grant. */
        mrw_workspace *handle =
            writer == 0 ? workspace : mrw_workspace_open(argv[2], &options, nullptr);
        _exit(run_writer(handle, argv[3], writer));
    }
    bool passed = run_rounds(workspace, argv[3], parse_int_checked(argv[4]));
    long rounds = shared->phase / 2 - 1;
    shared->phase = FINISHED;
    for (int status; wait(&status) > 0;)
        passed = passed && status == 0;
    mrw_workspace_close(workspace);
    printf("%ld\n", rounds);
    return passed ? 0 : 1;
}
