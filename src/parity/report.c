#include "parity/report.h"

#include <string.h>

#include "base/escape.h"
#include "config/config.h"

static const char *const FINDING_NAMES[] = {"agrees", "declared", "refuses", "disagrees"};
static const char *const EXPECTED_NAMES[] = {[false] = "refused", [true] = "done"};

static bool append_json_result(cJSON *results, const struct test_result *result)
{
    cJSON *json = cJSON_CreateObject();
    return json_push(results, json) && json_put_string(json, "scenario", result->scenario->name) &&
           json_put_string(json, "place", result->test_path->name) &&
           json_put_string(json, "mode", mode_get_name(TEST_MODES[result->mode])) &&
           json_put_string(json, "operation", result->operation->name) &&
           json_put_string(json, "expected", EXPECTED_NAMES[result->expected]) &&
           json_put_string(json, "observed", result->observed) &&
           json_put_string(json, "finding", FINDING_NAMES[result->finding]) &&
           json_put_string(json, "reason", result->reason);
}

static bool append_json_enforcer(cJSON *enforcers, const struct enforcer *enforcer)
{
    cJSON *json = cJSON_CreateObject();
    bool ok = json_push(enforcers, json) && json_put_string(json, "name", enforcer->name) &&
              json_put_bool(json, "required", enforcer->required) &&
              json_put_string(json, "skipped", enforcer->skipped) &&
              json_put(json, "gaps", json_create_string_array(enforcer->gaps.items));
    for (int i = 0; ok && i < FINDING_COUNT; i++)
        ok = json_put_integer(json, FINDING_NAMES[i], (int64_t)enforcer->totals[i]);
    cJSON *results = ok ? cJSON_AddArrayToObject(json, "results") : nullptr;
    for (size_t i = 0; ok && i < enforcer->result_count; i++)
        ok = append_json_result(results, &enforcer->results[i]);
    return ok && results;
}

cJSON *suite_to_json(const struct suite *suite)
{
    AUTO_JSON cJSON *json = cJSON_CreateObject();
    bool ok = json_put_bool(json, "passed", suite_has_passed(suite));
    cJSON *enforcers = cJSON_AddArrayToObject(json, "enforcers");
    for (size_t i = 0; ok && i < suite->enforcer_count; i++)
        ok = append_json_enforcer(enforcers, &suite->enforcers[i]);
    return ok ? TAKE(json) : nullptr;
}

static void append_attribute(struct string_buffer *xml, const char *name, const char *value)
{
    buffer_printf(xml, " %s=\"", name);
    for (const char *cursor = ESCAPED(value); *cursor; cursor++)
        if (strchr("<>&\"", *cursor))
            buffer_printf(xml, "&#%d;", *cursor);
        else
            buffer_append_n(xml, cursor, 1);
    buffer_append(xml, "\"");
}

/* `element` is "failure", "skipped", or nullptr for a pass. */
static void append_junit_case(struct string_buffer *xml, const char *class_name, const char *name,
                              const char *element, const char *message)
{
    buffer_append(xml, "    <testcase");
    append_attribute(xml, "classname", class_name);
    append_attribute(xml, "name", name);
    if (element) {
        buffer_printf(xml, "><%s", element);
        append_attribute(xml, "message", message);
    }
    buffer_append(xml, element ? "/></testcase>\n" : "/>\n");
}

static void append_junit_result(struct string_buffer *xml, const char *enforcer,
                                const struct test_result *result)
{
    static const char *const elements[] = {nullptr, "skipped", "skipped", "failure"};
    AUTO_ARENA struct arena arena = {};
    const char *class_name = arena_format(&arena, "%s.%s", enforcer, result->scenario->name);
    const char *name =
        arena_format(&arena, "%s: %s, %s", result->test_path->name, result->operation->name,
                     mode_get_name(TEST_MODES[result->mode]));
    const char *message =
        arena_format(&arena, "%s: expected %s, observed %s: %s", FINDING_NAMES[result->finding],
                     EXPECTED_NAMES[result->expected], result->observed, result->reason ?: "");
    if (arena.failed)
        xml->failed = true;
    else
        append_junit_case(xml, class_name, name, elements[result->finding], message);
}

/* The first test case reports whether `enforcer` is available. One for each gap follows. */
static void append_junit_enforcer(struct string_buffer *xml, const struct enforcer *enforcer)
{
    bool failed = enforcer->skipped && enforcer->required;
    bool skipped = enforcer->skipped && !enforcer->required;
    size_t gaps = enforcer->gaps.count;
    buffer_printf(xml, "  <testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" skipped=\"%zu\">\n",
                  enforcer->name, enforcer->result_count + gaps + 1,
                  enforcer->totals[FINDING_DISAGREES] + failed,
                  enforcer->totals[FINDING_DECLARED] + enforcer->totals[FINDING_UNSUPPORTED] +
                      gaps + skipped);
    const char *element = failed ? "failure" : skipped ? "skipped" : nullptr;
    append_junit_case(xml, enforcer->name, "runs on this machine", element, enforcer->skipped);
    for (size_t i = 0; i < gaps; i++)
        append_junit_case(xml, enforcer->name, enforcer->gaps.items[i], "skipped", "not enforced");
    for (size_t i = 0; i < enforcer->result_count; i++)
        append_junit_result(xml, enforcer->name, &enforcer->results[i]);
    buffer_append(xml, "  </testsuite>\n");
}

void suite_to_junit(const struct suite *suite, struct string_buffer *xml)
{
    buffer_append(xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    buffer_append(xml, "<testsuites name=\"mrw parity\">\n");
    for (size_t i = 0; i < suite->enforcer_count; i++)
        append_junit_enforcer(xml, &suite->enforcers[i]);
    buffer_append(xml, "</testsuites>\n");
}
