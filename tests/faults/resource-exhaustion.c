/* resource-exhaustion one|persistent|descriptors
 *
 * Runs each call with a failure injected at its first allocation, then at its second, and so on
 * until no failure is injected. Each attempt must either return an error and modify nothing, or
 * match the baseline without injection. The handle must remain usable. library.sh runs this
 * program. */
#include <limits.h>
#include <mrw/mrw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/string_buffer.h"
#include "base/string_list.h"
#include "faults/calls.h"
#include "faults/fault_injection.h"

static const struct fault_injector *injector;
static int attempt_count, failure_count;

/* The observable state after one attempt. */
struct result {
    bool fault_injected, failed, changed;
    mrw_code code;
    char message[512];
    struct string_buffer snapshot; /* call output, records and target status */
    bool is_handle_usable;
};

static void result_clear(struct result *result)
{
    buffer_clear(&result->snapshot);
}

static void append_state(mrw_workspace *workspace, struct string_buffer *out)
{
    *call_output = '\0';
    query_calls[0].run(workspace, nullptr);
    struct stat status = {};
    lstat(target_path, &status);
    buffer_printf(out, "%smode %o, size %ld\n", call_output, status.st_mode, (long)status.st_size);
}

/* Runs `call` and fills `result`. A negative `success_count` disables fault injection. */
static void run_call(const struct call *call, int success_count, struct result *result)
{
    mrw_workspace *observer = mrw_workspace_open(get_sibling_path("app"), nullptr, nullptr);
    mrw_workspace *workspace = mrw_workspace_open(get_sibling_path("app"), nullptr, nullptr);
    if (!observer || !workspace)
        exit(2);
    if (call->prepare)
        call->prepare(workspace);
    AUTO_BUFFER struct string_buffer before = {0}, after = {};
    append_state(observer, &before);

    mrw_error *error = nullptr;
    *call_output = '\0';
    if (success_count >= 0)
        injector->begin(success_count);
    result->failed = call->run(workspace, &error) < 0;
    result->fault_injected = success_count >= 0 && injector->end();

    buffer_append(&result->snapshot, call_output);
    append_state(observer, &after);
    buffer_append(&result->snapshot, after.data);
    result->changed = strcmp(before.data, after.data) != 0;
    result->code = error ? mrw_error_code(error) : MRW_OK;
    snprintf(result->message, sizeof result->message, "%s", error ? mrw_error_message(error) : "");
    result->is_handle_usable =
        mrw_check(workspace, nullptr, "file", nullptr) == 0 &&
        mrw_check(workspace, nullptr, get_sibling_path("docs/file"), nullptr) < 0;
    mrw_error_free(error);
    mrw_workspace_close(workspace);
    mrw_workspace_close(observer);
}

static bool reports_exhausted_resource(const struct result *result)
{
    if (injector == &fd_exhaustion_injector)
        return strstr(result->message, "Too many open files");
    return result->code == MRW_E_NO_MEMORY;
}

/* Returns a description of how `result` violates the contract, or NULL. */
static const char *check_result(const struct result *result, const struct result *baseline)
{
    bool matches_baseline = result->failed == baseline->failed && result->code == baseline->code &&
                            strcmp(result->snapshot.data, baseline->snapshot.data) == 0;
    if (!result->is_handle_usable)
        return "mrw_check returns wrong results after the call";
    if (matches_baseline)
        return nullptr;
    if (!result->failed || !result->fault_injected)
        return "the result differs from the baseline";
    /* If the error object cannot be allocated either, the code is always MRW_E_NO_MEMORY. */
    bool is_outcome_unknown =
        result->code == MRW_E_OUTCOME_UNKNOWN ||
        (injector == &persistent_allocation_injector && result->code == MRW_E_NO_MEMORY);
    if (result->changed && !(is_outcome_unknown && baseline->changed))
        return "the call failed but modified the records or the target";
    return is_outcome_unknown || reports_exhausted_resource(result)
               ? nullptr
               : "the error does not report the exhausted resource";
}

static void report_failure(const struct call *call, int success_count, const char *failure,
                           const struct result *result)
{
    printf("%s on %s, at step %d: %s (%s: %s)\n", call->name, target_path, success_count, failure,
           mrw_code_name(result->code), result->message);
    if (!result->failed)
        fputs(result->snapshot.data, stdout);
    failure_count++;
}

static void test_call(const struct call *call, bool allowed)
{
    CLEANUP(result_clear) struct result baseline = {};
    run_call(call, -1, &baseline);
    /* mrw_spawn() succeeds even if the command's write is denied. */
    if (allowed ? baseline.failed
                : baseline.changed || (baseline.failed && baseline.code != MRW_E_DENIED)) {
        report_failure(call, -1, "unexpected result without fault injection", &baseline);
        return;
    }
    int fd_count = count_open_fds();
    for (int success_count = 0;; success_count++, attempt_count++) {
        CLEANUP(result_clear) struct result result = {};
        run_call(call, success_count, &result);
        const char *failure = count_open_fds() == fd_count ? check_result(&result, &baseline)
                                                           : "the call leaked a file descriptor";
        if (failure)
            report_failure(call, success_count, failure, &result);
        if (failure || !result.fault_injected)
            return;
    }
}

static void test_calls(const struct call calls[], const char *name, bool allowed)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", get_sibling_path(name));
    target_path = path;
    for (const struct call *call = calls; call->name; call++)
        test_call(call, allowed);
    target_path = nullptr;
}

int main(int argc, char **argv)
{
    static const char *const names[] = {"one", "persistent", "descriptors"};
    static const struct fault_injector *const injectors[] = {
        &single_allocation_injector, &persistent_allocation_injector, &fd_exhaustion_injector};
    int index = argc == 2 ? find_name_index(names, COUNT_OF(names), argv[1]) : -1;
    if (index < 0)
        return 2;
    injector = injectors[index];
    setvbuf(stdout, nullptr, _IONBF, 0);

    test_calls(fenced_calls, "lib/target", true);
    test_calls(fenced_calls, "docs/target", false);
    test_calls(fenced_calls, "other/target", false);
    test_calls(query_calls, "app/target", true);
    test_calls(registry_calls, "app/target", true);
    printf("%d attempts, %d failures\n", attempt_count, failure_count);
    return failure_count > 0;
}
