/* SHA-256 from the system's crypto library, which only the daemon links. */
#pragma once

#include <stddef.h>

#include "base/error.h"

constexpr int SHA256_HEX_SIZE = 65;

/* Call it once, before starting threads. */
int sha256_load(struct error *err);
/* Writes lower-case digits and a NUL to `hex`. Thread-safe after sha256_load() has succeeded. */
void sha256_hex(const void *bytes, size_t length, char hex[SHA256_HEX_SIZE]);
