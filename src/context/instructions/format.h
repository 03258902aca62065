/* Formats the pending entries of a ledger as text for the model. */
#pragma once

#include "context/instructions/ledger.h"

/* Appends at most `max_bytes` to an empty `out`, and records the delivery in `ledger`. Returns 1
 * if text remains for a later call, 0 if none does, or -1. */
int format_instructions(struct ledger *ledger, size_t max_bytes, struct string_buffer *out,
                        struct error *err);
