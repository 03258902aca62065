/* The "unreached" member of a change's result, which lists the commands that it does not reach. */
#pragma once

#include "json/json.h"

/* A boolean parameter of each change: return the list even if a revocation is incomplete. */
#define REPORT_UNREACHED_KEY "reportUnreached"

/* Returns the pid of an entry, or 0 if no process was identified. */
pid_t unreached_get_pid(const cJSON *entry);
/* Returns the first entry of `result`, or nullptr. */
const cJSON *unreached_get_first(const cJSON *result);
/* Whether `entry` of `result` keeps access, and is the first such entry with its pid. */
bool unreached_is_first_of_process(const cJSON *result, const cJSON *entry);
/* Appends "process PID (COMMAND), under PROVIDER, REASON". */
void unreached_describe_entry(const cJSON *entry, struct string_buffer *out);
/* Fails with `revocation-incomplete` if an entry of `result` keeps access. */
int unreached_check(const cJSON *result, struct error *err);
