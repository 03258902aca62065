/* Providers are tested through `mrw run`, and the fence through the public API. */
#include "parity/suite.h"

#include <signal.h>
#include <string.h>

#include "base/file.h"
#include "lib/workspace.h"
#include "parity/limitations.h"
#include "parity/test_case.h"
#include "parity/worker_process.h"
#include "sandbox/providers/providers.h"
#include "sandbox/sandbox.h"

/* For a provider to apply a change on disk. It normally takes a few milliseconds. */
constexpr int DISK_CHANGE_TIMEOUT_MS = 5000;

static volatile sig_atomic_t interrupted;

/* The state of one scenario and its live changes. The fields from `enforcer` on are set for each
 * enforcer and mode. */
struct scenario_run {
    struct arena *arena;
    const struct fixture *fixture;
    struct test_result *cases; /* the test cases that succeed unconfined, as incomplete results */
    size_t case_count;
    struct enforcer *enforcer;
    mrw_caller caller;
    struct worker_process *worker; /* not running for the fence */
    const char *start_error;       /* the reason why the provider started no worker, or nullptr */
    bool is_frozen;                /* the worker is expected to keep its initial grants */
    struct change_outcome change;  /* of the latest live change */
};

int suite_init(struct suite *suite, struct error *err)
{
    ARENA_APPEND(&suite->arena, suite->enforcers, suite->enforcer_count,
                 (struct enforcer){.name = "fence"});
    for (const struct provider *const *provider = providers; *provider; provider++)
        ARENA_APPEND(&suite->arena, suite->enforcers, suite->enforcer_count,
                     (struct enforcer){.name = (*provider)->name, .provider = *provider});
    return suite->arena.failed ? fail_memory(err) : 0;
}

int suite_require_provider(struct suite *suite, const char *provider, struct error *err)
{
    for (size_t i = 1; i < suite->enforcer_count; i++) {
        if (strcmp(suite->enforcers[i].name, provider) == 0) {
            suite->enforcers[i].required = true;
            return 0;
        }
    }
    fail(err, MRW_E_USAGE, "there is no provider named %s", provider);
    return hint(err, "`mrw doctor` lists the providers");
}

/* Runs the test case unconfined first, since a denial is meaningful only if that succeeds. */
static int add_case(struct scenario_run *run, const struct scenario *scenario,
                    const struct test_path *test_path, const struct test_operation *operation,
                    struct error *err)
{
    struct test_case test;
    if (!(operation->path_kinds & test_path->kind) ||
        (fixture_expand_path(run->fixture, test_path->path, "", test.operand) < 0 &&
         errno == ENOENT))
        return 0;
    if (test_case_set_up(&test, run->fixture, test_path, operation, err) < 0)
        return -1;
    int error = run_syscall_action(operation->action, test.arguments[0], test.arguments[1]);
    if (test_case_tear_down(&test, err) < 0)
        return -1;
    if (error == EXDEV) /* the two paths are on different file systems */
        return 0;
    if (error != (test_path->kind == NO_PARENT ? ENOENT : 0)) {
        errno = error;
        fail_errno(err, "%s of %s fails even unconfined", operation->name, test.arguments[0]);
        return hint(err, "specify a directory on another file system with --scratch DIR");
    }
    struct test_result result = {
        .scenario = scenario, .test_path = test_path, .operation = operation};
    return ARENA_APPEND(run->arena, run->cases, run->case_count, result) ? 0 : fail_memory(err);
}

static int add_cases(struct scenario_run *run, const struct scenario *scenario, struct error *err)
{
    if (is_live_change(scenario) &&
        live_change_apply(scenario, run->fixture, &(struct worker_process){}, &run->change, err) <
            0)
        return -1;
    for (const struct test_path *row = scenario->test_paths; row->path; row++)
        for (const struct test_operation *operation = TEST_OPERATIONS; operation->name; operation++)
            if (add_case(run, scenario, row, operation, err) < 0)
                return -1;
    return 0;
}

/* Starts the worker and collects the provider's gaps, or else sets `run->start_error`. */
static int start_provider(struct scenario_run *run, struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};
    AUTO_GRANTS struct grants grants = {};
    if (workspace_get_policy(run->fixture->workspace, &run->caller, &ref, err) < 0 ||
        grants_compute(ref.policy, &grants, err) < 0)
        return -1;
    struct enforcer *enforcer = run->enforcer;
    bool started =
        worker_process_start(run->worker, &grants, enforcer->name, &run->caller, err) == 0;
    if (!started && err->code != MRW_E_SANDBOX_UNAVAILABLE)
        return -1;

    /* An error from the provider replaces the less precise one from the worker's stderr. */
    AUTO_PROVIDER_CHOICE struct provider_choice selection = {};
    struct sandbox_config sandbox = {.grants = &grants, .direct = true};
    run->is_frozen =
        sandbox_is_unconfined(&sandbox) || get_provider_limitations(enforcer->name).is_frozen;
    bool is_supported = sandbox_is_unconfined(&sandbox) ||
                        (enforcer->provider->probe(&sandbox, err) == 0 &&
                         sandbox_select(&sandbox, enforcer->name, &selection, err) == 0);
    if (!started)
        return (run->start_error = arena_copy(run->arena, err->message)) ? 0 : fail_memory(err);
    if (!is_supported)
        return -1;
    for (size_t i = 0; i < selection.gaps.count; i++)
        if (!strlist_contains(&enforcer->gaps, selection.gaps.items[i]))
            strlist_add(&enforcer->gaps, selection.gaps.items[i]);
    return enforcer->gaps.arena.failed ? fail_memory(err) : 0;
}

static int run_case(const struct scenario_run *run, struct test_result *result, struct error *err)
{
    struct test_case test;
    if (test_case_set_up(&test, run->fixture, result->test_path, result->operation, err) < 0)
        return -1;
    enum action action = result->operation->action;
    int error = run->enforcer->provider
                    ? worker_process_run_action(run->worker, action,
                                                test_case_get_command_argument(&test, 0),
                                                test_case_get_command_argument(&test, 1), err)
                    : run_fence_action(run->fixture->workspace, &run->caller, action,
                                       test.arguments[0], test.arguments[1]);
    int changed = error < 0 ? -1 : test_case_tear_down(&test, err);
    if (changed < 0)
        return -1;

    bool done = error == 0;
    bool denied =
        is_denial_errno(error) || (result->test_path->kind == NO_PARENT && error == ENOENT);
    result->observed = done ? "done" : denied ? "refused" : "failed";
    result->finding = FINDING_DISAGREES;
    result->reason = nullptr;
    if (result->test_path->kind != DEVICE && done != changed)
        result->reason = done ? "the operation succeeded, but no file changed"
                              : "the operation failed, but a file changed";
    else if (!run->is_frozen && run->change.is_incomplete)
        result->reason = "the mutation failed with revocation-incomplete";
    else if (result->expected ? done : denied)
        result->finding = FINDING_AGREES;
    else if ((result->reason = find_limitation(
                  run->enforcer, run->is_frozen ? &run->change : nullptr, result, error)))
        result->finding = FINDING_DECLARED;
    else
        result->reason = done ? "the change was made" : arena_copy(run->arena, strerror(error));
    return 0;
}

/* After a change on disk, repeats the first operation of each test path until it agrees. */
static int run_case_with_timeout(const struct scenario_run *run, struct test_result *result,
                                 struct error *err)
{
    bool is_asynchronous =
        run->enforcer->provider && run->change.is_on_disk && result->operation == TEST_OPERATIONS;
    int64_t deadline = get_monotonic_ms() + DISK_CHANGE_TIMEOUT_MS;
    while (run_case(run, result, err) == 0) {
        if (!is_asynchronous || result->finding != FINDING_DISAGREES || interrupted ||
            get_monotonic_ms() > deadline)
            return 0;
        usleep(1000);
    }
    return -1;
}

static void set_not_started(const struct scenario_run *run, struct test_result *result)
{
    unsigned unsupported = get_provider_limitations(run->enforcer->name).unsupported &
                           run->fixture->scenario->required_features[result->mode];
    result->observed = "not-started";
    result->finding = unsupported ? FINDING_UNSUPPORTED : FINDING_DISAGREES;
    result->reason = !unsupported ? run->start_error
                     : unsupported & NESTED_DENY
                         ? "the provider cannot express a deny inside an allow"
                         : "the provider cannot deny a path that is absent";
}

static int run_enforcer(struct scenario_run run, struct enforcer *enforcer, int mode,
                        struct error *err)
{
    const struct scenario *scenario = run.fixture->scenario;
    AUTO_WORKER_PROCESS struct worker_process worker = {};
    run.enforcer = enforcer;
    run.caller = (mrw_caller){TEST_MODES[mode], scenario->tool ?: MRW_TOOL_USER};
    run.worker = &worker;
    run.change = (struct change_outcome){};
    if (enforcer->provider && start_provider(&run, err) < 0)
        return -1;
    /* The first policy requires no optional feature, so a provider that fails it is unavailable. */
    if (run.start_error && enforcer->result_count == 0) {
        enforcer->skipped = run.start_error;
        return 0;
    }

    for (size_t i = 0; i < run.case_count && !interrupted; i++) {
        struct test_result result = run.cases[i];
        const struct test_path *peer =
            get_peer_test_path(scenario, result.test_path, result.operation);
        result.mode = mode;
        result.expected = result.test_path->writable[mode] && peer->writable[mode];
        if (run.start_error)
            set_not_started(&run, &result);
        else if ((result.scenario != scenario &&
                  live_change_apply(result.scenario, run.fixture, &worker, &run.change, err) < 0) ||
                 run_case_with_timeout(&run, &result, err) < 0)
            return -1;
        scenario = result.scenario;
        ARENA_APPEND(run.arena, enforcer->results, enforcer->result_count, result);
        if (run.arena->failed)
            return fail_memory(err);
        enforcer->totals[result.finding]++;
    }
    return interrupted ? -1 : 0;
}

static int run_scenario(struct suite *suite, const struct test_directories *directories,
                        const struct scenario *scenario, struct error *err)
{
    CLEANUP(fixture_tear_down)
    struct fixture fixture = {.scenario = scenario, .directories = directories};
    struct scenario_run run = {.arena = &suite->arena, .fixture = &fixture};
    if (fixture_set_up(&fixture, err) < 0)
        return -1;
    const struct scenario *last = scenario;
    while (is_live_change(last + 1))
        last++;
    for (const struct scenario *current = scenario; current <= last; current++)
        if (add_cases(&run, current, err) < 0)
            return -1;

    for (size_t i = 0; i < suite->enforcer_count; i++) {
        for (int mode = 0; mode < MODE_COUNT && !suite->enforcers[i].skipped; mode++) {
            /* A live change is not undone, so each run needs a new fixture. */
            if (last != scenario) {
                fixture_tear_down(&fixture);
                if (fixture_set_up(&fixture, err) < 0)
                    return -1;
            }
            if (run_enforcer(run, &suite->enforcers[i], mode, err) < 0)
                return -1;
        }
    }
    return 0;
}

static void handle_interrupt(int number)
{
    interrupted = number;
}

int suite_run(struct suite *suite, const char *parent, struct error *err)
{
    signal(SIGINT, handle_interrupt);
    signal(SIGTERM, handle_interrupt);
    signal(SIGHUP, handle_interrupt);

    CLEANUP(test_directories_remove) struct test_directories directories = {};
    int result = test_directories_create(&directories, parent, err);
    for (const struct scenario *scenario = scenarios; scenario->name && result == 0; scenario++)
        if (!is_live_change(scenario))
            result = run_scenario(suite, &directories, scenario, err);
    return interrupted ? fail(err, MRW_E_IO, "the suite was interrupted") : result;
}

bool suite_has_passed(const struct suite *suite)
{
    for (size_t i = 0; i < suite->enforcer_count; i++) {
        const struct enforcer *enforcer = &suite->enforcers[i];
        if (enforcer->totals[FINDING_DISAGREES] || (enforcer->required && enforcer->skipped))
            return false;
    }
    return true;
}

void suite_clear(struct suite *suite)
{
    for (size_t i = 0; i < suite->enforcer_count; i++)
        strlist_clear(&suite->enforcers[i].gaps);
    arena_clear(&suite->arena);
}
