/* Escapes untrusted names and file contents for a prompt. The output never contains "<mrw-" or
 * "</mrw-", which start mrw's own tags. */
#pragma once

#include "base/string_buffer.h"

/* Appends a path, alias or tool name in double quotes, on one line. Escapes quotes, backslashes,
 * angle brackets, control characters and invalid UTF-8. Truncates the name with "..." after about
 * `limit` bytes of output. */
void prompt_append_quoted(struct string_buffer *out, const char *name, size_t limit);

/* Appends a file's content with LF line endings and no byte order mark. Control characters and
 * invalid UTF-8 become "?", so the output is at most `length` bytes. */
void prompt_append_content(struct string_buffer *out, const char *bytes, size_t length);

/* Returns `length`, minus the bytes of an incomplete UTF-8 sequence at the end of `bytes`. */
size_t trim_partial_character(const char *bytes, size_t length);
