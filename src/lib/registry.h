/* Builders of the parameters of the daemon's mutating methods, for the library and the CLI. Each
 * returns an object for workspace_call(), or NULL if allocation fails. Lists are NULL-terminated.
 */
#pragma once

#include <mrw/workspace.h>

#include "json/json.h"

/* {"roots": [...]}. `alias` and `access` may be NULL. */
cJSON *build_add_params(char *const paths[], const char *alias, const char *access);
/* {key: [strings]} */
cJSON *build_list_params(const char *key, char *const strings[]);
/* {key: [strings], "remove": !on} */
cJSON *build_toggle_params(const char *key, char *const strings[], bool on);
/* {"root": root, key: value}; consumes `value`. */
cJSON *build_root_params(const char *root, const char *key, cJSON *value);
/* Adds a member; consumes both arguments. */
cJSON *params_put(cJSON *params, const char *key, cJSON *value);
/* Returns a JSON string, or JSON null if `string` is NULL. */
cJSON *json_create_text(const char *string);
