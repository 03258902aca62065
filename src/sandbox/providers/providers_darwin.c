/* Stubs for the in-process providers, which need Linux. */
#include "sandbox/providers/landlock/landlock.h"
#include "sandbox/providers/native/native.h"

static int reject_probe(const struct sandbox_config *, struct error *err)
{
    fail_wrong_platform(err, "the provider requires Linux");
    return hint(err, "use the seatbelt provider");
}

static int reject_request(const struct sandbox_config *, struct string_list *, struct error *err)
{
    return reject_probe(nullptr, err);
}

static const char *const no_signatures[] = {nullptr};

#define STUB_FIELDS                                                          \
    .denial_signatures = no_signatures, .failure_signatures = no_signatures, \
    .probe = reject_probe, .check_support = reject_request, .build_argv = reject_request

const struct provider provider_native = {.name = "native", STUB_FIELDS};
const struct provider provider_landlock = {.name = "landlock", STUB_FIELDS};

bool native_intercepts_renames(void)
{
    return false;
}
