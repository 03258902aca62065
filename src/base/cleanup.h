/* Scoped cleanup, so that every early return is leak-free, and small shared helpers. */
#pragma once

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_pointer)
#define AUTO_CLOSE CLEANUP(close_fd)

/* Defines FUNCTIONp, for CLEANUP() on a pointer that `function` frees. */
#define DEFINE_CLEANUP(type, function)                                            \
    static inline __attribute__((unused)) void function##p(typeof(type) *pointer) \
    {                                                                             \
        if (*pointer)                                                             \
            function(*pointer);                                                   \
    }

/* Moves a pointer out of a variable that has a cleanup. */
#define TAKE(pointer)                       \
    ({                                      \
        typeof(pointer) taken_ = (pointer); \
        (pointer) = nullptr;                \
        taken_;                             \
    })

static inline void free_pointer(void *pointer)
{
    free(*(void **)pointer);
}

/* Closes *fd if it is open and sets it to -1. Preserves errno. */
static inline void close_fd(int *fd)
{
    if (*fd >= 0) {
        int saved = errno;
        close(*fd);
        errno = saved;
    }
    *fd = -1;
}

/* Sets errno to `value` and returns -1. */
static inline int fail_with_errno(int value)
{
    errno = value;
    return -1;
}

static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}
