/* Sends a command's change to the daemon method of the same name, and prints the result. */
#pragma once

#include "cli/operands.h"
#include "cli/output.h"
#include "lib/registry.h"

extern const struct option_spec option_accept_redirect, option_remove;

/* Consumes `params`, and returns the result, which has "changed". With --json, prints it.
 * Otherwise prints `label` and the path of each changed record, unless `label` is nullptr. */
[[nodiscard]] cJSON *send_mutation(struct invocation *invocation, cJSON *params, const char *label,
                                   struct error *err);
/* Calls report_unreached() for the invocation's workspace, and returns the exit status. */
int finish_mutation(const struct invocation *invocation, const cJSON *result, struct error *err);
/* Adds `entries` to the list `key`, or removes them if --remove is set. `labels` has the label for
 * each of the two cases. Returns the exit status, or -1. */
int update_list(struct invocation *invocation, const char *key, char *const entries[],
                const char *const labels[2], struct error *err);
/* Sets the field `key` of the first operand's root, consuming `value`. Prints the root's path,
 * `label` and the second operand. Returns the exit status, or -1. */
int set_root_field(struct invocation *invocation, const char *key, cJSON *value, const char *label,
                   struct error *err);

/* Returns the canonical path of a changed record, or a fallback if the record is invalid. */
const char *get_changed_path(const cJSON *record);
/* Prints a notice if `path` is in a shared temp directory. `verb` is "was" or "stays". */
void print_shared_temp_notice(const struct config *config, const char *path, const char *verb);
