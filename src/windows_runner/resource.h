/* Allocation, and scoped cleanup of Win32 handles and LocalAlloc() memory. */
#pragma once

#include "base/cleanup.h"
#include "error.h"

#define AUTO_HANDLE CLEANUP(close_handle)
#define AUTO_LOCAL CLEANUP(free_local)

/* Win32 functions report failure with either a null handle or INVALID_HANDLE_VALUE. */
static inline bool is_valid_handle(HANDLE handle)
{
    return handle && handle != INVALID_HANDLE_VALUE;
}

static inline void close_handle(HANDLE *handle)
{
    if (is_valid_handle(*handle))
        CloseHandle(*handle);
    *handle = nullptr;
}

static inline void free_local(void *pointer)
{
    LocalFree(*(void **)pointer);
}

/* calloc() that sets last_error on failure. */
[[nodiscard]] static inline void *allocate_array(size_t count, size_t size)
{
    return calloc(count, size) ?: fail_null(L"out of memory");
}
