/* A public result struct with a hidden arena that owns all the memory it points to. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Returns a zero-initialized struct of `size` bytes. */
[[nodiscard]] void *result_new(size_t size, struct error *err);
/* Returns the arena that is freed with `result`. */
struct arena *result_get_arena(void *result);
/* Returns the result; or, if its arena has failed, frees it and returns NULL. */
void *result_finish(void *result, struct error *err);
/* NULL is ignored. */
void result_free(void *result);

#define AUTO_RESULT CLEANUP(result_free_pointer)

static inline void result_free_pointer(void *pointer)
{
    result_free(*(void **)pointer);
}
