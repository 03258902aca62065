#include <string.h>

#include "cli/command.h"
#include "cli/output.h"
#include "doctor/checks.h"

static const char *const HEALTH_NAMES[] = {"ok", "n/a", "note", "problem"};

static cJSON *encode_diagnosis(const struct diagnosis *diagnosis, size_t problem_count)
{
    AUTO_JSON cJSON *json = cJSON_CreateObject();
    AUTO_JSON cJSON *checks = cJSON_CreateArray();
    bool ok = json_put(json, "problems", cJSON_CreateNumber((double)problem_count));
    for (size_t i = 0; ok && i < diagnosis->count; i++) {
        const struct doctor_result *check = &diagnosis->checks[i];
        AUTO_JSON cJSON *item = cJSON_CreateObject();
        ok = json_put_string(item, "section", check->section) &&
             json_put_string(item, "subject", check->subject) &&
             json_put_string(item, "status", HEALTH_NAMES[check->health]) &&
             json_put_string(item, "message", check->message) &&
             json_put_string(item, "hint", check->fix) &&
             json_put(item, "gaps", json_create_string_array(check->gaps)) &&
             json_push(checks, TAKE(item));
    }
    return ok && json_put(json, "checks", TAKE(checks)) ? TAKE(json) : nullptr;
}

static void print_diagnosis(const struct diagnosis *diagnosis, size_t problem_count)
{
    static const enum style styles[] = {STYLE_SUCCESS, STYLE_DIM, STYLE_WARNING, STYLE_ERROR};
    const char *section = "";
    for (size_t i = 0; i < diagnosis->count; i++) {
        const struct doctor_result *check = &diagnosis->checks[i];
        if (strcmp(check->section, section) != 0)
            print_styled(stdout, STYLE_BOLD, "%s%s\n", i ? "\n" : "", check->section);
        section = check->section;
        print_styled(stdout, styles[check->health], "  %-7s", HEALTH_NAMES[check->health]);
        printf("  %s: %s\n", ESCAPED(check->subject), ESCAPED(check->message));
        for (char **gap = check->gaps; gap && *gap; gap++)
            print_styled(stdout, STYLE_DIM, "%11snot enforced: %s\n", "", ESCAPED(*gap));
        if (check->fix[0])
            print_styled(stdout, STYLE_DIM, "%11s%s\n", "", ESCAPED(check->fix));
    }
    if (problem_count == 0)
        puts("\nno problem found");
    else
        printf("\n%zu problem%s found\n", problem_count, problem_count == 1 ? "" : "s");
}

static int get_policy(void *invocation, struct policy_ref *ref, struct error *err)
{
    return invocation_get_policy(invocation, ref, err);
}

static int run_doctor(struct invocation *invocation, struct error *err)
{
    CLEANUP(diagnosis_clear) struct diagnosis diagnosis = {};
    if (doctor_run_checks(get_policy, invocation, &invocation->caller, &diagnosis, err) < 0)
        return -1;
    size_t problem_count = 0;
    for (size_t i = 0; i < diagnosis.count; i++)
        problem_count += diagnosis.checks[i].health == HEALTH_PROBLEM;

    if (!invocation->json)
        print_diagnosis(&diagnosis, problem_count);
    else if (print_json(encode_diagnosis(&diagnosis, problem_count), err) < 0)
        return -1;
    return problem_count > 0;
}

const struct command command_doctor = {
    .name = "doctor",
    .summary = "diagnose the daemon, the records and the providers",
    .description =
        "Checks the daemon, every stored workspace file, the state of each record, and each "
        "provider: whether it is available, whether it supports this workspace's policy, and what "
        "it does not enforce. Under each available provider, a test command then writes to every "
        "granted directory, leaving no file. It also names the running commands that have lost "
        "their supervisor, or that have a file open for writing in a removed root.\n\n"
        "The exit status is 1 if there is a problem. An unavailable provider is not a problem if "
        "another one is available.",
    .options = OPTIONS(&option_mode, &option_tool, &option_json),
    .run = run_doctor,
};
