/* musl's malloc() maps and unmaps memory for each size class, which is a tenth of the launcher's
 * run time. This allocator takes blocks from a static array and never reuses them, and falls back
 * to musl's when the array is exhausted. The linker's --wrap option installs it. */
#include <stdatomic.h>
#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

void *musl_malloc(size_t size) __asm__("__real_malloc");
void *musl_realloc(void *block, size_t size) __asm__("__real_realloc");
void musl_free(void *block) __asm__("__real_free");
void *heap_malloc(size_t size) __asm__("__wrap_malloc");
void *heap_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *heap_realloc(void *block, size_t size) __asm__("__wrap_realloc");
void heap_free(void *block) __asm__("__wrap_free");

constexpr int HEAP_BYTES = 512 * 1024;

/* A block consists of whole units, preceded by one unit that stores its size. */
static struct heap_unit {
    alignas(max_align_t) size_t size;
} heap[HEAP_BYTES / sizeof(struct heap_unit)];

static bool is_in_heap(const void *block)
{
    return (uintptr_t)block - (uintptr_t)heap < sizeof(heap);
}

void *heap_malloc(size_t size)
{
    static atomic_size_t used;
    const size_t unit_count = 2 + size / sizeof(*heap), unit_limit = sizeof(heap) / sizeof(*heap);

    size_t index = used;
    if (unit_count > unit_limit - index ||
        !atomic_compare_exchange_strong(&used, &index, index + unit_count))
        return musl_malloc(size);
    heap[index].size = size;
    return &heap[index + 1];
}

void *heap_calloc(size_t count, size_t size)
{
    size_t bytes;

    if (ckd_mul(&bytes, count, size))
        bytes = SIZE_MAX;
    void *block = heap_malloc(bytes);
    return block && !is_in_heap(block) ? memset(block, 0, bytes) : block;
}

void *heap_realloc(void *block, size_t size)
{
    if (block && !is_in_heap(block))
        return musl_realloc(block, size);
    size_t old = block ? ((struct heap_unit *)block)[-1].size : 0;
    void *moved = heap_malloc(size);
    return moved && block ? memcpy(moved, block, old < size ? old : size) : moved;
}

void heap_free(void *block)
{
    if (!is_in_heap(block))
        musl_free(block);
}
