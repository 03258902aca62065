/* The seatbelt provider, and the profile builder that widen/ shares. Paths are passed only as
 * parameters, so that no path is parsed as Scheme. */
#pragma once

#include "base/string_buffer.h"
#include "sandbox/provider.h"

extern const struct provider provider_seatbelt;

/* Empty when zero-initialized. */
struct seatbelt_profile {
    struct string_buffer rules;
    struct string_list paths; /* the value of each parameter */
    size_t estimated_size;    /* after compilation */
};

#define AUTO_SEATBELT_PROFILE CLEANUP(seatbelt_clear_profile)

/* Appends the rules of the allows, then those of the denies and pins: the last match applies. */
void seatbelt_add_grants(struct seatbelt_profile *profile, const struct grants *grants);
/* Appends -p, and a -D for each path. Fails if the profile may exceed sandbox-exec's size limit. */
int seatbelt_add_options(const struct seatbelt_profile *profile, struct string_list *argv,
                         struct error *err);
void seatbelt_clear_profile(struct seatbelt_profile *profile);
void seatbelt_add_gaps(const struct sandbox_config *sandbox, struct string_list *gaps);
