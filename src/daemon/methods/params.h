/* Validation and getters for a request's parameters. Errors name the key. */
#pragma once

#include "context/browse/route.h"
#include "daemon/methods/method.h"
#include "daemon/store/workspace_lookup.h"

/* Fails if `params` has a key that `method->parameters` does not list. */
int params_check_keys(const struct method *method, const cJSON *params, struct error *err);
/* Reads "primary" and "search". */
int params_read_lookup(const cJSON *params, struct workspace_lookup *lookup, struct error *err);
/* Resolves "path" inside the root "root". May block. */
int params_resolve_path(const struct config *config, const cJSON *params,
                        struct resolved_path *target, struct error *err);

/* Required parameters. */
const char *params_get_string(const cJSON *params, const char *key, struct error *err);
const cJSON *params_get_array(const cJSON *params, const char *key, struct error *err);

/* Optional parameters. `value` is unchanged if the key is absent or null. */
int params_read_string(const cJSON *params, const char *key, const char **value, struct error *err);
int params_read_bool(const cJSON *params, const char *key, bool *value, struct error *err);
int params_read_integer(const cJSON *params, const char *key, long *value, struct error *err);
int params_read_size(const cJSON *params, const char *key, size_t *value, struct error *err);
