/* Escaping of arbitrary bytes for a terminal or a shell. */
#pragma once

#include <stddef.h>

/* These write into `out`, truncating with "..." if it is too small, and return it. */

/* Escapes control characters and invalid UTF-8 as \xNN. */
char *escape_text(char *out, size_t size, const char *string);
/* Formats one shell word: unquoted if possible, else '...', or $'...' if it needs escapes. */
char *quote_shell(char *out, size_t size, const char *string);

/* The same for an argument of printf: the result is valid until the end of the block. */
#define ESCAPED(string) escape_text((char[4096]){0}, 4096, string)
#define QUOTED(string) quote_shell((char[4096]){0}, 4096, string)
