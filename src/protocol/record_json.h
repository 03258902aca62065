/* The JSON form of records and errors, for the protocol and for `--json`. The encoders return NULL
 * only if allocation fails. */
#pragma once

#include "config/record_status.h"
#include "json/json.h"

/* `record_status` may be NULL, for a record without "state". */
cJSON *record_to_json(const struct record *record, const struct record_status *record_status);
/* The output of `list --json`: primary, roots, protected, allowances and caps, with states. */
cJSON *listing_to_json(const struct config *config, const struct record_states *states);
cJSON *caps_to_json(const struct config *config);
/* {"code", "message", "hint"}, and "rule" if it is set. */
cJSON *error_to_json(const struct error *err);
/* The inverse, without the rule. Both return -1. Each string may be NULL. */
int error_from_json(const cJSON *object, struct error *err);
int error_from_strings(const char *code, const char *message, const char *hint_text,
                       struct error *err);
