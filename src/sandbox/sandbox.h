/* The parameters of a sandbox, and the failure results that all layers of this directory share. */
#pragma once

#include <mrw/sandbox.h>

#include "base/string_list.h"
#include "policy/grants.h"
#include "sandbox/spawn_cache.h"

struct sandbox_config {
    const struct grants *grants;
    unsigned flags;            /* MRW_NO_NETWORK, MRW_REQUIRE_FULL */
    const char *executable;    /* mrw, which is the runner of the in-process providers */
    struct spawn_cache *cache; /* for spawn_child(); its `config_json` must be set */
    /* May be nullptr: the relative names of files to protect in each root that is added later. */
    char *const *settings_names;
    bool direct;     /* mrw starts the command itself, with the following fields */
    const char *cwd; /* nullptr: the cwd of this process */
    /* A runner starts unconfined, so build_launch() passes these variables to the command by other
     * means, and replaces the list with the runner's environment. */
    struct string_list *environment;
};

constexpr int STATUS_SANDBOX_FAILED = 125;
constexpr int STATUS_NOT_EXECUTABLE = 126;
constexpr int STATUS_NOT_FOUND = 127;

constexpr int PROVIDER_FATAL = -2;        /* a failure after which no other provider may be tried */
constexpr int PROVIDER_NEEDS_RUNNER = -3; /* spawn_child() requests a launch through a runner */

/* fail() and fail_errno() with the code `sandbox-unavailable`. */
#define fail_unavailable(err, ...) fail(err, MRW_E_SANDBOX_UNAVAILABLE, __VA_ARGS__)
#define fail_unavailable_errno(err, ...) \
    (error_set_errno(err, __VA_ARGS__), error_set_code(err, MRW_E_SANDBOX_UNAVAILABLE))

/* Fails with ENOTSUP in `err->sys`, so that the error of `auto` omits this provider. */
static inline int fail_wrong_platform(struct error *err, const char *message)
{
    ENSURE_ERROR(err);
    fail_unavailable(err, "%s", message);
    err->sys = ENOTSUP;
    return -1;
}

/* Whether the command runs without a provider. */
static inline bool sandbox_is_unconfined(const struct sandbox_config *sandbox)
{
    return sandbox->grants->policy->unconfined && !(sandbox->flags & MRW_NO_NETWORK);
}
