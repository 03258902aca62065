/* Error reporting of the public functions. */
#pragma once

#include "base/error.h"

/* If `result` is negative, stores a heap copy of `err` in `*error`. Returns `result`. */
int export_result(int result, const struct error *err, mrw_error **error);
/* Like export_result(), for a `result` that is NULL on failure. */
void *export_pointer(void *result, const struct error *err, mrw_error **error);

/* The body of a public function with a parameter `error`. `call` reports into `&err`. */
#define RETURN_EXPORTED(call) \
    struct error err;         \
    return _Generic(call, int: export_result, default: export_pointer)(call, &err, error)

/* Fails with `usage` if `flags` has a bit outside `known_flags`. Such a bit may be a restriction in
 * a later version, so it is never ignored. `function` is the name for the message. */
int check_flags(const char *function, unsigned flags, unsigned known_flags, struct error *err);
