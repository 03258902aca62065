/* concurrent-calls ROUNDS
 *
 * Threads share one handle while the daemon is stopped repeatedly. A call may fail because the
 * daemon is unavailable, but a denied operation must never succeed, and each worker must complete
 * ROUNDS rounds. library.sh runs this program. */
#include <err.h>
#include <limits.h>
#include <mrw/context.h>
#include <mrw/mrw.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "support/checked.h"

static mrw_workspace *workspace;
static char extra_directory[PATH_MAX];
static int rounds;
static atomic_int unfinished_count, completed_total;

/* Returns true if the call's code is `expected`, and false if the daemon was unavailable or the
 * change did not reach another thread's command. Exits on any other code. */
static bool check_result(mrw_code expected, bool failed, mrw_error **error, const char *call)
{
    mrw_code code = failed ? mrw_error_code(*error) : MRW_OK;
    if (code != expected && code != MRW_E_DAEMON_UNAVAILABLE && code != MRW_E_OUTCOME_UNKNOWN &&
        code != MRW_E_REVOCATION_INCOMPLETE)
        errx(1, "%s: %s", call,
             failed ? mrw_error_message(*error) : "succeeded, expected an error");
    mrw_error_free(TAKE(*error));
    return code == expected;
}

#define CHECK_CALL(expected, function, ...)                                                      \
    ({                                                                                           \
        mrw_error *call_error = nullptr;                                                         \
        check_result(expected, function(workspace, ##__VA_ARGS__, &call_error) < 0, &call_error, \
                     #function);                                                                 \
    })

/* Each workload returns true if all its calls completed. `name` is unique to the thread. */

static bool write_files(const char *name)
{
    char path[64], renamed_path[64];
    snprintf(path, sizeof path, "../lib/%s", name);
    snprintf(renamed_path, sizeof renamed_path, "../lib/%s.moved", name);
    return CHECK_CALL(MRW_OK, mrw_write, nullptr, path, "old", 3, nullptr) &&
           CHECK_CALL(MRW_OK, mrw_edit, &(mrw_caller){.tool = name}, path, "old", "new", nullptr) &&
           CHECK_CALL(MRW_OK, mrw_rename, nullptr, path, renamed_path) &&
           CHECK_CALL(MRW_OK, mrw_unlink, nullptr, renamed_path);
}

static bool check_denials(const char *name)
{
    return CHECK_CALL(MRW_E_DENIED, mrw_write, nullptr, "../docs/file", "x", 1, nullptr) &&
           CHECK_CALL(MRW_E_DENIED, mrw_mkdir, nullptr, "../other/directory", 0755, 0) &&
           CHECK_CALL(MRW_E_DENIED, mrw_check, &(mrw_caller){MRW_MODE_READ_ONLY, name}, "file");
}

static bool grant_and_revoke_root(const char *name)
{
    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%s/%s", extra_directory, name);
    mrw_error *error = nullptr;
    /* An interrupted round may have left the root registered. */
    if (mrw_remove(workspace, path, &error) < 0 &&
        !check_result(MRW_E_NOT_FOUND, true, &error, "mrw_remove"))
        return false;
    return CHECK_CALL(MRW_OK, mrw_add, path, nullptr, MRW_ACCESS_INHERIT, 0) &&
           CHECK_CALL(MRW_OK, mrw_touch, nullptr, path) && CHECK_CALL(MRW_OK, mrw_remove, path) &&
           CHECK_CALL(MRW_E_DENIED, mrw_touch, nullptr, path);
}

[[maybe_unused]] static bool spawn_command(const char *name)
{
    char *argv[] = {"sh", "-c", "touch $0 && ! touch ../docs/$0 2>/dev/null", (char *)name,
                    nullptr};
    mrw_error *error = nullptr;
    pid_t pid = mrw_spawn(workspace, nullptr, nullptr, argv, &error);
    int status = 0;
    if (pid > 0 && (waitpid(pid, &status, 0) < 0 || status != 0))
        errx(1, "a confined command exited with wait status %d", status);
    return check_result(MRW_OK, pid < 0, &error, "mrw_spawn");
}

static bool read_registry(const char *name)
{
    mrw_error *error = nullptr;
    mrw_listing *listing = mrw_list(workspace, &error);
    bool succeeded = check_result(MRW_OK, !listing, &error, "mrw_list");
    mrw_listing_free(listing);
    AUTO_FREE char *topology = mrw_topology(workspace, &(mrw_caller){.tool = name}, &error);
    succeeded &= check_result(MRW_OK, !topology, &error, "mrw_topology");
    mrw_delivery *delivery = mrw_instructions(workspace, nullptr, &error);
    succeeded &= check_result(MRW_OK, !delivery, &error, "mrw_instructions");
    mrw_delivery_free(delivery);
    mrw_command *command =
        mrw_confine(workspace, nullptr, nullptr, (char *[]){"true", nullptr}, &error);
    succeeded &= check_result(MRW_OK, !command, &error, "mrw_confine");
    mrw_command_free(command);
    return succeeded && CHECK_CALL(MRW_OK, mrw_changes_fd) && CHECK_CALL(MRW_OK, mrw_changes_read);
}

struct worker {
    bool (*run)(const char *name);
    const char *name;
    pthread_t thread;
};

/* A thread continues after its last round, to maintain contention for the other threads. */
static void *run_worker(void *argument)
{
    const struct worker *worker = argument;
    for (int completed_rounds = 0; unfinished_count > 0; usleep(200)) {
        if (!worker->run(worker->name) || completed_rounds >= rounds)
            continue;
        completed_total++;
        if (++completed_rounds == rounds)
            unfinished_count--;
    }
    return nullptr;
}

int main(int argc, char **argv)
{
    struct worker workers[] = {
        {write_files, "w1", 0},           {write_files, "w2", 0},
        {write_files, "w3", 0},           {check_denials, "r1", 0},
        {check_denials, "r2", 0},         {grant_and_revoke_root, "g1", 0},
        {grant_and_revoke_root, "g2", 0}, {read_registry, "l1", 0},
        {read_registry, "l2", 0},
/* ThreadSanitizer turns vfork() into a fork() that starts a thread, which makes setns() fail. */
#ifndef __SANITIZE_THREAD__
        {spawn_command, "s1", 0},         {spawn_command, "s2", 0},
#endif
    };
    char primary[PATH_MAX];
    if (argc != 2 || (rounds = parse_int_checked(argv[1])) <= 0 || !realpath(".", primary) ||
        !realpath("../extra", extra_directory) ||
        !(workspace = mrw_workspace_open(primary, nullptr, nullptr)))
        errx(2, "usage: concurrent-calls ROUNDS, in the workspace that library.sh creates");

    unfinished_count = COUNT_OF(workers);
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        if (pthread_create(&workers[i].thread, nullptr, run_worker, &workers[i]) != 0)
            errx(2, "cannot create thread %zu", i);
    int restarts = 0;
    for (int total_at_restart = 0; unfinished_count > 0; usleep(1000))
        if (completed_total >= total_at_restart + 10) {
            // NOLINTNEXTLINE(bugprone-command-processor): the command is a constant
            restarts += system("mrw daemon stop >/dev/null") == 0;
            total_at_restart = completed_total;
        }
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        pthread_join(workers[i].thread, nullptr);
    mrw_workspace_close(workspace);
    printf("%zu threads, %d rounds each, %d restarts\n", COUNT_OF(workers), rounds, restarts);
    return restarts == 0;
}
