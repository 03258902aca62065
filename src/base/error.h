/* An error code with a message and a hint. It owns no memory, so it needs no cleanup and can report
 * a failed allocation, and it needs no initialization. A function sets it if and only if it fails.
 * A caller that does not need the details passes nullptr. */
#pragma once

#include <mrw/error.h>

#include "base/cleanup.h"

constexpr int ERROR_TEXT_MAX = 4096;

struct error {
    mrw_code code;
    int sys;          /* the errno that caused it, or 0 */
    const char *rule; /* static; "" unless a policy rule caused it */
    char message[ERROR_TEXT_MAX];
    char hint[ERROR_TEXT_MAX];
};

/* Control characters and bytes that are not UTF-8 are escaped, so any path is a safe argument.
 * A message starts in lower case and has no full stop. Arguments may point into `err`. */
void error_set(struct error *err, mrw_code code, const char *format, ...) PRINTF_LIKE(3, 4);
/* Appends ": <strerror(errno)>" and picks the code from errno: missing, not-a-directory, exists,
 * no-memory or io. */
void error_set_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_set_hint(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Replaces the code of an error that is set. Returns -1. */
int error_set_code(struct error *err, mrw_code code);

/* The same, as expressions with the value -1: `fail(err, ...); return hint(err, ...);` */
#define fail(...) (error_set(__VA_ARGS__), return_failure())
#define fail_errno(...) (error_set_errno(__VA_ARGS__), return_failure())
#define fail_memory(err) fail(err, MRW_E_NO_MEMORY, "out of memory")
#define hint(...) (error_set_hint(__VA_ARGS__), return_failure())
/* The same with the value nullptr, for functions that return a pointer. */
#define fail_null(...) (error_set(__VA_ARGS__), nullptr)
#define fail_errno_null(...) (error_set_errno(__VA_ARGS__), nullptr)
#define fail_memory_null(err) fail_null(err, MRW_E_NO_MEMORY, "out of memory")
#define hint_null(...) (error_set_hint(__VA_ARGS__), nullptr)

/* For a function that reads the fields of `err`: replaces nullptr with a local object. */
#define ENSURE_ERROR(err)        \
    struct error fallback_error; \
    (err) = (err) ? (err) : &fallback_error

/* A call, unlike a constant, causes no warning where the value is unused. */
static inline int return_failure(void)
{
    return -1;
}

const char *error_code_get_name(mrw_code code);
/* Returns MRW_E_IO for an unknown `name`. */
mrw_code error_code_parse(const char *name);
/* Returns a one-line description of `code`, or NULL if it is out of range. */
const char *error_code_get_summary(mrw_code code);
int error_code_get_exit_status(mrw_code code);
