/* The table of providers, and selection from it. A `name` of nullptr or "auto" selects the first
 * provider that supports the sandbox and works on this machine. */
#pragma once

#include "sandbox/provider.h"

/* In the order in which `auto` tries them; null-terminated. */
extern const struct provider *const providers[];
/* For a command that needs no sandbox. It has only a name and signatures. */
extern const struct provider provider_none;

/* Fails with `usage` if `name` is unknown. */
const struct provider *provider_find(const char *name, struct error *err);
bool provider_is_auto(const char *name);
/* Calls check_support(), and fails on any gap under MRW_REQUIRE_FULL. `gaps` may be nullptr. */
int provider_check_enforcement(const struct provider *provider,
                               const struct sandbox_config *sandbox, struct string_list *gaps,
                               struct error *err);

typedef int provider_callback(const struct provider *provider, void *context, struct error *err);

/* Calls `attempt` with the named provider or, for `auto`, with each provider until the result is
 * not -1 with `sandbox-unavailable`. Returns the successful result, or -1. */
int providers_try(const char *name, provider_callback *attempt, void *context, struct error *err);

/* Empty when zero-initialized. */
struct provider_choice {
    const struct provider *provider;
    struct string_list gaps; /* empty if enforcement is full */
};

#define AUTO_PROVIDER_CHOICE CLEANUP(provider_choice_clear)

/* A named provider is not probed, so that its argv can be printed on any platform. */
int sandbox_select(const struct sandbox_config *sandbox, const char *name,
                   struct provider_choice *selection, struct error *err);
void provider_choice_clear(struct provider_choice *selection);
