#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Most arenas stay small, and each page that a short-lived process touches costs a fault. */
constexpr size_t FIRST_BLOCK_SIZE = 960;
constexpr size_t BLOCK_SIZE = 4000;
constexpr int FIRST_CAPACITY = 8;

struct arena_block {
    struct arena_block *next;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

static void *mark_failed(struct arena *arena)
{
    arena->failed = true;
    return nullptr;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    struct arena_block *block = arena->blocks;

    if (size > SIZE_MAX / 2)
        return mark_failed(arena);
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!block || block->size - block->used < size) {
        size_t block_size = block ? BLOCK_SIZE : FIRST_BLOCK_SIZE;
        block_size = size > block_size ? size : block_size;
        block = malloc(sizeof(*block) + block_size);
        if (!block)
            return mark_failed(arena);
        *block = (struct arena_block){.next = arena->blocks, .size = block_size};
        arena->blocks = block;
    }
    void *memory = block->bytes + block->used;
    block->used += size;
    return memset(memory, 0, size);
}

char *arena_copy_n(struct arena *arena, const char *string, size_t length)
{
    char *copy = string ? arena_alloc(arena, length + 1) : nullptr;
    return copy ? memcpy(copy, string, length) : nullptr;
}

char *arena_copy(struct arena *arena, const char *string)
{
    return string ? arena_copy_n(arena, string, strlen(string)) : nullptr;
}

char *arena_vformat(struct arena *arena, const char *format, va_list arguments)
{
    char *string;

    if (vasprintf(&string, format, arguments) < 0)
        return mark_failed(arena);
    char *copy = arena_copy(arena, string);
    free(string);
    return copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *string = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return string;
}

void *arena_grow(struct arena *arena, void *array, size_t count, size_t element_size)
{
    /* The capacity is the next power of two, so it is not stored. */
    if (array && (count < FIRST_CAPACITY || (count & (count - 1)) != 0))
        return array;
    void *grown =
        arena_alloc(arena, (count < FIRST_CAPACITY ? FIRST_CAPACITY : count * 2) * element_size);
    return grown && array ? memcpy(grown, array, count * element_size) : grown;
}

void arena_clear(struct arena *arena)
{
    for (struct arena_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (struct arena){};
}
