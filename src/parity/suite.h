/* The parity suite runs every operation on every test path in each mode, through the fence and
 * through each provider, and compares the results with expectations.h. */
#pragma once

#include "parity/expectations.h"
#include "sandbox/provider.h"

/* In order of increasing severity. */
enum finding {
    FINDING_AGREES,
    FINDING_DECLARED,    /* the result differs because of a documented limitation */
    FINDING_UNSUPPORTED, /* no command started, because of a documented limitation */
    FINDING_DISAGREES,
    FINDING_COUNT
};

struct test_result {
    const struct scenario *scenario;
    const struct test_path *test_path;
    const struct test_operation *operation;
    int mode;      /* an index into TEST_MODES */
    bool expected; /* whether the operation should succeed */
    enum finding finding;
    const char *observed; /* such as "done" or "refused" */
    const char *reason;   /* nullptr for FINDING_AGREES */
};

/* The fence, or a provider. */
struct enforcer {
    const char *name;
    const struct provider *provider; /* nullptr for the fence */
    bool required;
    const char *skipped;     /* the reason why it is unavailable, or nullptr */
    struct string_list gaps; /* the restrictions that it does not enforce */
    struct test_result *results;
    size_t result_count;
    size_t totals[FINDING_COUNT];
};

struct suite {
    struct arena arena;
    struct enforcer *enforcers; /* the first is the fence */
    size_t enforcer_count;
};

#define AUTO_SUITE CLEANUP(suite_clear)

/* Adds the fence and every provider to zero-initialized `suite`. */
int suite_init(struct suite *suite, struct error *err);
/* Makes the suite fail if `provider` is unavailable. */
int suite_require_provider(struct suite *suite, const char *provider, struct error *err);
/* Runs in a temporary directory in `parent`. Modifies the environment, and installs signal handlers
 * so that an interrupted run cleans up. A disagreement is not an error. */
int suite_run(struct suite *suite, const char *parent, struct error *err);
bool suite_has_passed(const struct suite *suite);
void suite_clear(struct suite *suite);
