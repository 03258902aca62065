#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "cli/command.h"
#include "cli/table.h"
#include "parity/report.h"
#include "parity/worker_process.h"

constexpr int PRINTED_DISAGREEMENTS_MAX = 20; /* for each enforcer */

static const struct option_spec option_require = {
    "require", "PROVIDER", .help = "fail if PROVIDER is unavailable; repeatable",
    .repeatable = true};
static const struct option_spec option_junit = {
    "junit", "FILE", .help = "also write every result to FILE as JUnit XML", .kind = VALUE_FILE};
static const struct option_spec option_scratch = {
    "scratch", "DIR", .help = "create the test files in DIR, outside /tmp (default: /var/tmp)",
    .kind = VALUE_DIRECTORY};
static const struct option_spec option_actor = {
    "actor", .help = "(internal) run as the suite's confined worker process"};

/* Adds a cell with a symbol for the worst result of `test_path` in each mode. */
static void add_result_cell(struct table *table, const struct enforcer *enforcer,
                            const struct test_path *test_path)
{
    static const char symbols[] = "=~-X";
    enum finding worst[MODE_COUNT] = {FINDING_AGREES};
    bool tested = false;

    for (size_t i = 0; i < enforcer->result_count; i++) {
        const struct test_result *result = &enforcer->results[i];
        if (result->test_path == test_path && result->finding > worst[result->mode])
            worst[result->mode] = result->finding;
        tested |= result->test_path == test_path;
    }
    if (!tested) {
        table_add_cell(table, STYLE_DIM, "absent");
        return;
    }
    bool has_mismatch = worst[0] == FINDING_DISAGREES || worst[1] == FINDING_DISAGREES ||
                        worst[2] == FINDING_DISAGREES;
    table_add_cell(table, has_mismatch ? STYLE_ERROR : STYLE_PLAIN, "%c %c %c", symbols[worst[0]],
                   symbols[worst[1]], symbols[worst[2]]);
}

/* Adds the row of `test_path`, or the heading of `scenario` if `test_path` is nullptr. */
static void add_row(struct table *table, const struct suite *suite, const struct scenario *scenario,
                    const struct test_path *test_path)
{
    if (test_path) {
        const bool *writable = test_path->writable;
        table_add_cell(table, STYLE_PLAIN, "  %s", test_path->name);
        table_add_cell(table, STYLE_PLAIN, "%-3s %-3s %s", writable[0] ? "yes" : "no",
                       writable[1] ? "yes" : "no", writable[2] ? "yes" : "no");
    } else {
        table_add_cell(table, STYLE_BOLD, "%s", scenario->name);
        table_add_cell(table, STYLE_BOLD, "writable");
    }
    for (size_t i = 0; i < suite->enforcer_count; i++) {
        const struct enforcer *enforcer = &suite->enforcers[i];
        if (enforcer->skipped)
            continue;
        if (test_path)
            add_result_cell(table, enforcer, test_path);
        else
            table_add_cell(table, STYLE_BOLD, "%s", enforcer->name);
    }
    table_end_row(table);
}

static int print_matrix(const struct suite *suite, struct error *err)
{
    AUTO_TABLE struct table table = {};
    for (const struct scenario *scenario = scenarios; scenario->name; scenario++) {
        add_row(&table, suite, scenario, nullptr);
        for (const struct test_path *test_path = scenario->test_paths; test_path->path; test_path++)
            add_row(&table, suite, scenario, test_path);
    }
    table_end_row(&table);
    puts("Each column shows the modes read-only, workspace-write and danger-full-access.\n"
         "= agrees    ~ has a declared difference    - refuses to start, as declared    "
         "X disagrees\n");
    return table_print(&table, err);
}

static bool is_declared(const struct test_result *result)
{
    return result->finding == FINDING_DECLARED || result->finding == FINDING_UNSUPPORTED;
}

/* Prints one line for each distinct reason among the declared differences. */
static int print_declared_differences(const struct enforcer *enforcer, struct error *err)
{
    AUTO_STRING_LIST struct string_list printed = {};
    const struct test_result *end = enforcer->results + enforcer->result_count;
    for (const struct test_result *first = enforcer->results; first < end; first++) {
        if (!is_declared(first) || strlist_contains(&printed, first->reason))
            continue;
        size_t count = 0;
        for (const struct test_result *result = first; result < end; result++)
            count += is_declared(result) && strcmp(result->reason, first->reason) == 0;
        printf("  %c %zu: %s\n", first->finding == FINDING_DECLARED ? '~' : '-', count,
               first->reason);
        strlist_add(&printed, first->reason);
    }
    return printed.arena.failed ? fail_memory(err) : 0;
}

static void print_disagreements(const struct enforcer *enforcer)
{
    size_t printed = 0;
    for (size_t i = 0; i < enforcer->result_count && printed < PRINTED_DISAGREEMENTS_MAX; i++) {
        const struct test_result *result = &enforcer->results[i];
        if (result->finding != FINDING_DISAGREES)
            continue;
        printf("  X %s, %s, %s: %s should be %s: %s\n", result->scenario->name,
               result->test_path->name, mode_get_name(TEST_MODES[result->mode]),
               result->operation->name, result->expected ? "done" : "refused", result->reason);
        printed++;
    }
    if (printed < enforcer->totals[FINDING_DISAGREES])
        printf("  X and %zu more, which --json lists\n",
               enforcer->totals[FINDING_DISAGREES] - printed);
}

static int print_summary(const struct suite *suite, struct error *err)
{
    size_t tested_count = 0;
    for (size_t i = 0; i < suite->enforcer_count; i++) {
        const struct enforcer *enforcer = &suite->enforcers[i];
        const size_t *totals = enforcer->totals;
        if (enforcer->skipped) {
            printf("%s: %s: %s\n", enforcer->name,
                   enforcer->required ? "required, but unavailable" : "skipped", enforcer->skipped);
            continue;
        }
        tested_count++;
        printf("%s: %zu agree, %zu declared, %zu disagree\n", enforcer->name,
               totals[FINDING_AGREES], totals[FINDING_DECLARED] + totals[FINDING_UNSUPPORTED],
               totals[FINDING_DISAGREES]);
        if (print_declared_differences(enforcer, err) < 0)
            return -1;
        for (size_t gap = 0; gap < enforcer->gaps.count; gap++)
            printf("  partial: %s\n", ESCAPED(enforcer->gaps.items[gap]));
        print_disagreements(enforcer);
    }
    if (!suite_has_passed(suite))
        print_styled(stdout, STYLE_ERROR, "\nparity FAILED\n");
    else if (tested_count == 1)
        print_styled(stdout, STYLE_WARNING,
                     "\nonly the fence was checked: no provider is available\n");
    else
        print_styled(stdout, STYLE_SUCCESS, "\nparity holds\n");
    return 0;
}

static int write_junit(const struct suite *suite, int junit_fd, const char *path, struct error *err)
{
    AUTO_BUFFER struct string_buffer xml = {};
    suite_to_junit(suite, &xml);
    if (xml.failed)
        return fail_memory(err);
    return write_all(junit_fd, xml.data, xml.length) < 0 ? fail_errno(err, "cannot write %s", path)
                                                         : 0;
}

static int run_parity(struct invocation *invocation, struct error *err)
{
    if (option_get_value(invocation, &option_actor))
        return worker_process_serve(err);

    AUTO_SUITE struct suite suite = {};
    if (suite_init(&suite, err) < 0)
        return -1;
    for (int i = 0; i < invocation->option_count; i++) {
        const struct parsed_option *option = &invocation->options[i];
        if (option->spec == &option_require &&
            suite_require_provider(&suite, option->value, err) < 0)
            return -1;
    }

    /* Truncate the file first, so that a failed run does not leave a stale report. */
    const char *junit_path = option_get_value(invocation, &option_junit);
    AUTO_CLOSE int junit_fd =
        junit_path ? open(junit_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : -1;
    if (junit_path && junit_fd < 0)
        return fail_errno(err, "cannot write %s", junit_path);

    const char *temp_directory = option_get_value(invocation, &option_scratch);
    if (suite_run(&suite, temp_directory ?: "/var/tmp", err) < 0 ||
        (junit_path && write_junit(&suite, junit_fd, junit_path, err) < 0))
        return -1;
    if (invocation->json ? print_json(suite_to_json(&suite), err) < 0
                         : print_matrix(&suite, err) < 0 || print_summary(&suite, err) < 0)
        return -1;
    return suite_has_passed(&suite) ? 0 : 1;
}

const struct command command_parity = {
    .name = "parity",
    .summary = "test that the fence and the providers enforce the same policy",
    .description =
        "Performs each file operation on each kind of path, in each mode, through the fence and "
        "every available provider, and compares the results with a table of expected results. It "
        "uses temporary directories and a separate daemon, and does not modify your workspaces.\n\n"
        "An unavailable provider is skipped with the reason. The exit status is 1 if a result "
        "differs from the table, or if a required provider was skipped.",
    .example = "mrw parity --require native --require landlock --junit parity.xml",
    .options =
        OPTIONS(&option_require, &option_junit, &option_scratch, &option_json, &option_actor),
    .run = run_parity,
};
