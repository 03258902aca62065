/* UTF-8 coding and validation, independent of the host's locale. */
#pragma once

#include <stddef.h>

/* The length of the well-formed UTF-8 character at `bytes`, or 0. `code_point` may be NULL. */
size_t utf8_decode(const char *bytes, size_t length, unsigned *code_point);
/* Writes `code_point` to `output`, and returns the end of the bytes written. */
char *utf8_encode(char *output, unsigned code_point);
bool utf8_is_valid(const char *bytes, size_t length);
/* 3 if the bytes start with a UTF-8 byte order mark, else 0. */
size_t utf8_get_bom_length(const char *bytes, size_t length);
/* C0, C1, DEL, line and paragraph separators, and bidirectional controls. */
bool is_control_character(unsigned code_point);
