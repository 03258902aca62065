/* Discovery: updates a ledger from the instruction files on disk. */
#pragma once

#include "config/config.h"
#include "context/instructions/ledger.h"

/* Writes the SHA-256 of `bytes` to `out` in lower-case hexadecimal. */
typedef void digest_function(const void *bytes, size_t length, char out[DIGEST_LENGTH + 1]);

constexpr int NEEDS_DIGEST = 1;

/* Returns 0, -1, or NEEDS_DIGEST if a file may have changed and `digest` is nullptr. `touched` is
 * null-terminated, or nullptr. */
int discover_instructions(const struct config *config, const char *const touched[],
                          digest_function *digest, struct ledger *ledger, struct error *err);
