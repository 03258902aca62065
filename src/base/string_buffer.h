/* A growable string. A zero-initialized buffer is empty. A failed allocation sets `failed`
 * permanently, so a sequence of appends needs one check. */
#pragma once

#include <stddef.h>

#include "base/cleanup.h"

struct string_buffer {
    char *data; /* NUL-terminated; NULL until the first append */
    size_t length;
    size_t capacity;
    bool failed;
};

#define AUTO_BUFFER CLEANUP(buffer_clear)

void buffer_append(struct string_buffer *buffer, const char *string);
void buffer_append_n(struct string_buffer *buffer, const void *bytes, size_t length);
void buffer_printf(struct string_buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Reserves `extra_length` bytes and a NUL after `length`. Returns their address, or NULL. */
char *buffer_reserve(struct string_buffer *buffer, size_t extra_length);
/* Append escape_text() and quote_shell() of a string of any length. */
void buffer_append_escaped(struct string_buffer *buffer, const char *string);
void buffer_append_quoted(struct string_buffer *buffer, const char *string);
/* Returns the string for the caller to free(): "" if it is empty, NULL if `failed`. */
[[nodiscard]] char *buffer_detach(struct string_buffer *buffer);
void buffer_clear(struct string_buffer *buffer);
