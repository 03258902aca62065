/* An arena allocator. A zero-initialized arena is empty. A failed allocation returns NULL and sets
 * `failed` permanently, so a sequence of allocations needs one check. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "base/cleanup.h"

struct arena {
    struct arena_block *blocks;
    bool failed;
};

#define AUTO_ARENA CLEANUP(arena_clear)

/* Returns zero-initialized memory that is aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size);
/* These return NULL for a NULL `string`, without setting `failed`. */
char *arena_copy(struct arena *arena, const char *string);
char *arena_copy_n(struct arena *arena, const char *string, size_t length);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vformat(struct arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
/* Reserves element `count` of `array`, which is NULL or a previous result of this function.
 * Returns the array, which may have moved. */
void *arena_grow(struct arena *arena, void *array, size_t count, size_t element_size);
/* Appends a value to such an array and increments `count`. Evaluates to the new element's address,
 * or to nullptr if allocation fails. */
#define ARENA_APPEND(arena, array, count, ...)                                   \
    ({                                                                           \
        typeof(array) grown_ = arena_grow(arena, array, count, sizeof *(array)); \
        if (grown_) {                                                            \
            grown_[count] = (__VA_ARGS__);                                       \
            (array) = grown_;                                                    \
        }                                                                        \
        grown_ ? &grown_[(count)++] : nullptr;                                   \
    })
void arena_clear(struct arena *arena);
