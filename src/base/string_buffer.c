#include "base/string_buffer.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/escape.h"

char *buffer_reserve(struct string_buffer *buffer, size_t extra_length)
{
    if (extra_length > SIZE_MAX / 4 - buffer->length)
        buffer->failed = true;
    if (buffer->failed)
        return nullptr;

    size_t needed = buffer->length + extra_length + 1;
    if (needed > buffer->capacity) {
        size_t capacity = needed > buffer->capacity * 2 ? needed + 63 : buffer->capacity * 2;
        char *data = realloc(buffer->data, capacity);
        if (!data) {
            buffer->failed = true;
            return nullptr;
        }
        data[buffer->length] = '\0';
        buffer->data = data;
        buffer->capacity = capacity;
    }
    return buffer->data + buffer->length;
}

void buffer_append_n(struct string_buffer *buffer, const void *bytes, size_t length)
{
    char *end = buffer_reserve(buffer, length);
    if (!end || length == 0)
        return;
    memcpy(end, bytes, length);
    end[length] = '\0';
    buffer->length += length;
}

void buffer_append(struct string_buffer *buffer, const char *string)
{
    buffer_append_n(buffer, string, strlen(string));
}

void buffer_printf(struct string_buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(nullptr, 0, format, arguments);
    va_end(arguments);

    char *end = buffer_reserve(buffer, length < 0 ? SIZE_MAX : (size_t)length);
    if (!end)
        return;
    va_start(arguments, format);
    buffer->length += vsnprintf(end, (size_t)length + 1, format, arguments);
    va_end(arguments);
}

static void append_converted(struct string_buffer *buffer, const char *string,
                             char *(*convert)(char *, size_t, const char *))
{
    size_t capacity = strlen(string) * 4 + 16;
    char *end = buffer_reserve(buffer, capacity);
    if (end)
        buffer->length += strlen(convert(end, capacity, string));
}

void buffer_append_escaped(struct string_buffer *buffer, const char *string)
{
    append_converted(buffer, string, escape_text);
}

void buffer_append_quoted(struct string_buffer *buffer, const char *string)
{
    append_converted(buffer, string, quote_shell);
}

char *buffer_detach(struct string_buffer *buffer)
{
    char *string = buffer_reserve(buffer, 0) ? TAKE(buffer->data) : nullptr;
    buffer_clear(buffer);
    return string;
}

void buffer_clear(struct string_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct string_buffer){};
}
