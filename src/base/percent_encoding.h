/* Percent-encoding, as in URIs, which represents any path as ASCII without whitespace. */
#pragma once

#include "base/string_buffer.h"

void percent_encode(struct string_buffer *out, const char *string);
/* Decodes in place. A "%" without two hexadecimal digits is kept. Returns false for %00. */
bool percent_decode(char *string);
