/* A hash for file names and markers. It does not resist deliberate collisions. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* 64-bit FNV-1a. Stored file names depend on it. */
static inline uint64_t hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}
