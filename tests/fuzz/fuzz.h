/* Shared helpers of the fuzz targets. Each target runs one parser and checks the invariants of
 * accepted input. scripts/fuzz runs them in a temporary directory that contains app, lib and
 * other. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/string_buffer.h"
#include "config/config.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                                    \
    do {                                                                                      \
        if (!(condition)) {                                                                   \
            fprintf(stderr, "%s:%d: assertion failed: %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                                          \
        }                                                                                     \
    } while (0)

/* Asserts that `err` has a code and a message, and contains no control characters. Returns 0. */
int require_valid_error(const struct error *err);
/* Returns a new workspace with the primary app and the root lib. */
struct config *create_sample_config(void);
/* Asserts that `a` and `b` have equal records, and that `b` yields a valid policy. */
void require_equal_configs(const struct config *a, const struct config *b);
/* Encodes `config` as a `records` result and decodes it, which must succeed. */
struct config *round_trip_config(const struct config *config);
