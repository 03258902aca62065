#include "base/owned_result.h"

struct result_header {
    struct arena arena;
    alignas(max_align_t) char result[];
};

static struct result_header *get_header(void *result)
{
    return (struct result_header *)((char *)result - offsetof(struct result_header, result));
}

void *result_new(size_t size, struct error *err)
{
    struct result_header *header = calloc(1, sizeof(*header) + size);
    return header ? header->result : fail_memory_null(err);
}

struct arena *result_get_arena(void *result)
{
    return &get_header(result)->arena;
}

void *result_finish(void *result, struct error *err)
{
    if (!result_get_arena(result)->failed)
        return result;
    result_free(result);
    return fail_memory_null(err);
}

void result_free(void *result)
{
    if (!result)
        return;
    arena_clear(result_get_arena(result));
    free(get_header(result));
}
