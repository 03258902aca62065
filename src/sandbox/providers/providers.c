/* The table of providers, and selection from it. */
#include "sandbox/providers/providers.h"

#include <string.h>

#include "sandbox/providers/bwrap/bwrap.h"
#include "sandbox/providers/landlock/landlock.h"
#include "sandbox/providers/native/native.h"
#include "sandbox/providers/seatbelt/seatbelt.h"
#include "sandbox/providers/windows_acl/windows_acl.h"

const struct provider *const providers[] = {
    &provider_native,   &provider_bwrap,       &provider_landlock,
    &provider_seatbelt, &provider_windows_acl, nullptr,
};

const struct provider provider_none = {
    .name = "none",
    .denial_signatures = (const char *const[]){nullptr},
    .failure_signatures = (const char *const[]){nullptr},
};

const struct provider *provider_find(const char *name, struct error *err)
{
    AUTO_BUFFER struct string_buffer names = {};
    for (size_t i = 0; providers[i]; i++) {
        if (strcmp(providers[i]->name, name) == 0)
            return providers[i];
        buffer_printf(&names, ", %s", providers[i]->name);
    }
    error_set(err, MRW_E_USAGE, "there is no provider named '%s'", name);
    return hint_null(err, "the providers are auto%s", names.failed ? "" : names.data);
}

bool provider_is_auto(const char *name)
{
    return !name || strcmp(name, "auto") == 0;
}

int provider_check_enforcement(const struct provider *provider,
                               const struct sandbox_config *sandbox, struct string_list *gaps,
                               struct error *err)
{
    AUTO_STRING_LIST struct string_list local_gaps = {};
    gaps = gaps ?: &local_gaps;
    if (provider->check_support(sandbox, gaps, err) < 0)
        return -1;
    if (gaps->arena.failed)
        return fail_memory(err);
    if (gaps->count == 0 || !(sandbox->flags & MRW_REQUIRE_FULL))
        return 0;
    fail_unavailable(err, "full enforcement is required, but under %s %s", provider->name,
                     gaps->items[0]);
    return hint(err, "`mrw doctor` lists what each provider leaves unenforced");
}

/* Resource exhaustion is transient, and must not cause a fallback to a weaker provider. */
static bool is_permanent_failure(const struct error *err)
{
    return err->code == MRW_E_SANDBOX_UNAVAILABLE && err->sys != EMFILE && err->sys != ENFILE &&
           err->sys != ENOMEM && err->sys != EAGAIN;
}

int providers_try(const char *name, provider_callback *attempt, void *context, struct error *err)
{
    ENSURE_ERROR(err);
    if (!provider_is_auto(name)) {
        const struct provider *provider = provider_find(name, err);
        int result = provider ? attempt(provider, context, err) : -1;
        return result < 0 ? -1 : result;
    }

    AUTO_BUFFER struct string_buffer causes = {};
    for (size_t i = 0; providers[i]; i++) {
        int result = attempt(providers[i], context, err);
        if (result >= 0)
            return result;
        if (result == PROVIDER_FATAL || !is_permanent_failure(err))
            return -1;
        if (err->sys != ENOTSUP)
            buffer_printf(&causes, "%s%s: %s", causes.length ? "; " : "", providers[i]->name,
                          err->message);
    }
    if (causes.failed)
        return fail_memory(err);
    fail_unavailable(err, "no provider can confine the command (%s)",
                     causes.length ? causes.data : "unsupported platform");
    return hint(err, "`mrw doctor` shows each provider's requirements");
}

struct selection_request {
    const struct sandbox_config *sandbox;
    struct provider_choice *selection;
    bool needs_probe;
};

static int try_select(const struct provider *provider, void *context, struct error *err)
{
    /* A probe costs as much as a launch, so a success is cached. That is safe: the command line
     * names its provider, and fails if the provider no longer works. */
    static _Atomic(const struct provider *) probed_provider;
    const struct selection_request *request = context;
    if (request->needs_probe && probed_provider != provider) {
        if (provider->probe(request->sandbox, err) < 0)
            return -1;
        probed_provider = provider;
    }

    provider_choice_clear(request->selection);
    if (provider_check_enforcement(provider, request->sandbox, &request->selection->gaps, err) < 0)
        return -1;
    request->selection->provider = provider;
    return 0;
}

int sandbox_select(const struct sandbox_config *sandbox, const char *name,
                   struct provider_choice *selection, struct error *err)
{
    struct selection_request request = {sandbox, selection, provider_is_auto(name)};
    return providers_try(name, try_select, &request, err);
}

void provider_choice_clear(struct provider_choice *selection)
{
    strlist_clear(&selection->gaps);
    *selection = (struct provider_choice){};
}
