/* churn DIRECTORY CLIENTS STEPS KILLS SEED: concurrent clients add, remove and alias roots, while
 * the daemon is killed KILLS times at random intervals.
 *
 * Each client owns directories in one shared and one private workspace, and keeps a model of their
 * expected records, which it compares with the daemon's after every step. In the private workspace
 * it selects roots by position, which detects a removal that is applied twice. */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "support/daemon_client.h"

constexpr int ROOT_COUNT = 4;
constexpr int CLIENTS_MAX = 64;
constexpr int NAME_SIZE = 40;

struct root_state {
    bool recorded;
    char alias[NAME_SIZE];
};

struct model {
    char primary[PATH_MAX];
    bool by_position;
    struct root_state root_states[ROOT_COUNT];
    size_t positions[ROOT_COUNT];
};

struct worker {
    pthread_t thread;
    unsigned seed;
    char paths[ROOT_COUNT][PATH_MAX];
    struct model models[2];
};

static long step_count;
static atomic_bool is_killing;
static atomic_long acknowledged, lost_responses;

/* Returns true if the worker's records equal `root_states`, without duplicates. Stores their
 * positions in `model`. */
static bool records_match(const struct config *config, const struct worker *worker,
                          struct model *model, const struct root_state root_states[])
{
    const struct record_list *roots = &config->lists[MRW_KIND_ROOT];

    for (int index = 0; index < ROOT_COUNT; index++) {
        int match_count = 0;
        for (size_t i = 0; i < roots->count; i++) {
            const struct record *root = &roots->items[i];
            if (strcmp(root->path, worker->paths[index]) != 0)
                continue;
            if (root->validation_error ||
                strcmp(root->alias ? root->alias : "", root_states[index].alias) != 0)
                return false;
            model->positions[index] = i + 1;
            match_count++;
        }
        if (match_count != root_states[index].recorded)
            return false;
    }
    return true;
}

/* Applies a random change to `state` and sends the same change to the daemon. */
static cJSON *apply_random_change(struct client *client, struct worker *worker,
                                  const struct model *model, int index, struct root_state *state,
                                  struct error *err)
{
    static atomic_long alias_count;
    const char *primary = model->primary;
    char position[NAME_SIZE];

    snprintf(position, sizeof(position), "%zu", model->positions[index]);
    const char *root = model->by_position ? position : worker->paths[index];
    if (!state->recorded) {
        state->recorded = true;
        return call_daemon(client, err, "add", "{\"primary\":\"%s\",\"roots\":[{\"path\":\"%s\"}]}",
                           primary, worker->paths[index]);
    }
    if (rand_r(&worker->seed) % 2) {
        *state = (struct root_state){0};
        return call_daemon(client, err, "remove", "{\"primary\":\"%s\",\"roots\":[\"%s\"]}",
                           primary, root);
    }
    snprintf(state->alias, sizeof(state->alias), "name-%ld", alias_count++);
    return call_daemon(client, err, "alias",
                       "{\"primary\":\"%s\",\"root\":\"%s\",\"alias\":\"%s\"}", primary, root,
                       state->alias);
}

static void run_step(struct client *client, struct worker *worker, struct model *model)
{
    int index = rand_r(&worker->seed) % ROOT_COUNT;
    struct root_state expected[ROOT_COUNT];
    struct error err;

    AUTO_CONFIG struct config *before = client_fetch_config(client, model->primary, nullptr, &err);
    REQUIRE(before, &err);
    if (!records_match(before, worker, model, model->root_states))
        exit_with_error("the records of %s changed without a request from the client of %s",
                        model->primary, worker->paths[0]);

    memcpy(expected, model->root_states, sizeof(expected));
    AUTO_JSON cJSON *result =
        apply_random_change(client, worker, model, index, &expected[index], &err);
    REQUIRE(result || err.code == MRW_E_OUTCOME_UNKNOWN, &err);
    ++*(result ? &acknowledged : &lost_responses);
    if (result && client_is_config_current(client))
        exit_with_error("the cache of %s is still valid after an acknowledged change",
                        model->primary);

    AUTO_CONFIG struct config *after = client_fetch_config(client, model->primary, nullptr, &err);
    REQUIRE(after, &err);
    if (records_match(after, worker, model, expected))
        memcpy(model->root_states, expected, sizeof(expected));
    else if (result || !records_match(after, worker, model, model->root_states))
        exit_with_error("the records differ from the model after a change to %s",
                        worker->paths[index]);
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    AUTO_CLIENT struct client *client = create_client();

    for (long step = 0; step < step_count || is_killing; step++)
        run_step(client, worker, &worker->models[rand_r(&worker->seed) % 2]);
    return nullptr;
}

/* The daemon must be one that the caller has started, directly or through these clients. */
static void kill_daemons(long kill_count, unsigned seed)
{
    AUTO_CLIENT struct client *client = create_client();
    struct error err;

    for (int last_pid = 0; kill_count > 0;) {
        AUTO_JSON cJSON *status = client_call(client, "status", nullptr, &err);
        REQUIRE(status, &err);
        int pid = json_get(status, "pid")->valueint;
        if (pid == last_pid)
            continue;
        /* Every second kill waits for an acknowledged change, so that clients progress on a slow
         * machine. */
        for (long previous_count = acknowledged; kill_count % 2 && acknowledged == previous_count;)
            poll(nullptr, 0, 1);
        usleep(rand_r(&seed) % 20000);
        kill(last_pid = pid, SIGKILL);
        kill_count--;
    }
}

static void create_numbered_directory(char path[PATH_MAX], const char *directory, const char *kind,
                                      int number)
{
    snprintf(path, PATH_MAX, "%s/%s-%d", directory, kind, number);
    if (make_directories(path, 0700) < 0)
        exit_with_error("cannot create directory %s", path);
}

int main(int argc, char **argv)
{
    static struct worker workers[CLIENTS_MAX];

    if (argc != 6 || parse_int_checked(argv[2]) > CLIENTS_MAX)
        exit_with_error("usage: churn DIRECTORY CLIENTS STEPS KILLS SEED");
    int count = parse_int_checked(argv[2]);
    long kill_count = parse_int_checked(argv[4]);
    unsigned seed = parse_int_checked(argv[5]);
    step_count = parse_int_checked(argv[3]);
    is_killing = kill_count > 0;

    for (int i = 0; i < count; i++) {
        struct worker *worker = &workers[i];
        worker->seed = seed * CLIENTS_MAX + i;
        for (int index = 0; index < ROOT_COUNT; index++)
            create_numbered_directory(worker->paths[index], argv[1], "root",
                                      i * ROOT_COUNT + index);
        create_numbered_directory(worker->models[0].primary, argv[1], "shared", 0);
        create_numbered_directory(worker->models[1].primary, argv[1], "private", i);
        worker->models[1].by_position = true;
        if (pthread_create(&worker->thread, nullptr, run_worker, worker) != 0)
            exit_with_error("cannot create thread %d", i);
    }
    kill_daemons(kill_count, seed);
    is_killing = false;
    for (int i = 0; i < count; i++)
        pthread_join(workers[i].thread, nullptr);

    /* One more step per model verifies its records after all threads have exited. */
    AUTO_CLIENT struct client *client = create_client();
    for (int i = 0; i < count * 2; i++)
        run_step(client, &workers[i / 2], &workers[i / 2].models[i % 2]);
    if (kill_count == 0 && lost_responses > 0)
        exit_with_error("%ld responses were lost although KILLS is 0", (long)lost_responses);
    printf("%ld changes acknowledged, %ld responses lost, %ld kills\n", (long)acknowledged,
           (long)lost_responses, kill_count);
    return 0;
}
