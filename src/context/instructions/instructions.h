/* Computes the instruction text that a conversation has not yet received. */
#pragma once

#include <mrw/context.h>

#include "context/instructions/discover.h"

constexpr int BUDGET_DEFAULT = 64 * 1024;
/* The range of the `room` option, in bytes. A larger value is clamped. */
constexpr int DELIVERY_SIZE_MIN = 2048;
constexpr int DELIVERY_SIZE_MAX = BUDGET_MAX + 128 * 1024;
constexpr int TOUCHED_MAX = 1024;

/* Returns as discover_instructions() does. On 0, free `*delivery` with result_free(). */
int instructions_update(const struct config *config, const mrw_instruction_options *options,
                        digest_function *digest, mrw_delivery **delivery, struct error *err);

/* Copies its arguments. Free the result with result_free(). */
[[nodiscard]] mrw_delivery *delivery_new(const char *text, const char *ledger, bool more,
                                         struct error *err);
