/* Converts operands to paths and root references. */
#pragma once

#include "base/string_list.h"
#include "cli/command.h"

/* Sets `out` to `operand` as an absolute path, expanding a leading "~". */
int expand_path_operand(char out[PATH_MAX], const char *operand, struct error *err);
/* Appends each operand to `paths`, converted by expand_path_operand(). */
int collect_paths(const struct invocation *invocation, struct string_list *paths,
                  struct error *err);

/* Returns a ROOT operand in a form that the daemon can resolve: `operand` itself, or `buffer`. */
const char *get_record_reference(char buffer[PATH_MAX], const char *operand);
/* Appends each operand to `references`, converted by get_record_reference(). */
int collect_references(const struct invocation *invocation, struct string_list *references,
                       struct error *err);

/* Returns the index of the root that matches `operand`, or -1. */
int find_root_index(const struct config *config, const char *operand, struct error *err);
/* Returns the root that matches the first operand, which `ref` owns. Fails if it is unavailable. */
const struct record *find_available_root(struct invocation *invocation, struct policy_ref *ref,
                                         struct error *err);
/* Sets `out` to the absolute path of `operand`, which is a root reference or a path. */
int resolve_browse_operand(struct invocation *invocation, const char *operand, char out[PATH_MAX],
                           struct error *err);
