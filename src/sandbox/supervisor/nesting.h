/* Nested supervised runs. The kernel allows one listener per filter chain, so the inner run
 * registers its allows with the outer supervisor, which then enforces the intersection.
 *
 * The supervisor identifies the inner run's processes by a unique hard RLIMIT_RSS, which they
 * inherit and Linux does not enforce. The inner run's filter denies changing it. Linux only. */
#pragma once

#include <linux/seccomp.h>

#include "base/string_buffer.h"
#include "sandbox/sandbox.h"

/* For the inner run. Its requests are supervised calls that would otherwise fail with EBADF. */
bool nesting_is_supervised(void);
int nesting_encode_allows(const struct grants *grants, struct string_buffer *allows,
                          struct error *err);
/* Restricts the calling process and its descendants to the encoded `allows`. Does not allocate. */
int nesting_register(const struct string_buffer *allows, struct error *err);

/* The inner runs of a supervisor. Empty when zero-initialized. */
struct nested_runs {
    struct arena arena;
    struct nested_run *items;
    size_t count, bytes;
};

bool nesting_is_request(const struct seccomp_data *call);
/* Returns the result of the call, or -1 with errno. */
int nesting_handle_request(struct nested_runs *runs, int listener,
                           const struct seccomp_notif *request);
/* Whether every inner run that `caller` belongs to allows canonical `path`. */
[[nodiscard]] bool nesting_allows_path(const struct nested_runs *runs, pid_t caller,
                                       const char *path);
