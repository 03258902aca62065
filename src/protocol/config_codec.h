/* The `records` method: its parameters, and its result, which is a config without record
 * states. Every command decodes one before it starts, so a record is an array (a row), which parses
 * in half the time of an object. Only config_encode() needs cJSON, which the launcher lacks. */
#pragma once

#include "config/config.h"
#include "json/json.h"

/* Appends the parameter object. `search` is NULL-terminated, and may be NULL. */
void records_format_params(struct string_buffer *output, const char *primary, char *const search[]);

/* Returns NULL only if allocation fails. */
cJSON *config_encode(const struct config *config);
/* Decodes the result in `json`, which it overwrites. Keys may have any order, and unknown keys and
 * columns are ignored. */
struct config *config_decode(char *json, struct error *err);
