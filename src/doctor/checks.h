/* The checks of `mrw doctor`. A failure is recorded as a result, and the other checks still run. */
#pragma once

#include "lib/workspace.h"

enum health {
    HEALTH_OK,
    HEALTH_NOT_APPLICABLE, /* a provider of another operating system */
    HEALTH_NOTE,           /* informational; mrw works */
    HEALTH_PROBLEM,        /* a configured feature does not work */
};

struct doctor_result {
    const char *section, *subject, *message;
    enum health health;
    const char *fix; /* may be "" */
    char **gaps;     /* a provider's unenforced restrictions; null-terminated, or nullptr */
};

/* The checks of one section are contiguous. */
struct diagnosis {
    struct arena arena;
    struct doctor_result *checks;
    size_t count;
};

/* Fills zero-initialized `diagnosis`. Calls `get_policy(context, ...)` for the workspace's policy
 * only if the daemon responds. Fails only if allocation fails. */
int doctor_run_checks(int (*get_policy)(void *context, struct policy_ref *ref, struct error *err),
                      void *context, const mrw_caller *caller, struct diagnosis *diagnosis,
                      struct error *err);
void diagnosis_clear(struct diagnosis *diagnosis);
