#include "base/escape.h"

#include <stdio.h>
#include <string.h>

#include "base/utf8.h"

/* Returns the length of the character at `string`, or 0 if it must be escaped. */
static size_t get_printable_length(const char *string)
{
    unsigned code_point = 0;

    if (*string >= ' ' && *string <= '~')
        return 1;
    size_t size = utf8_decode(string, strnlen(string, 4), &code_point);
    return is_control_character(code_point) ? 0 : size;
}

/* Writes `string`, quoted if `open` is not empty. Each character in `special` is written between
 * `escape` and `resume`. */
static char *write_escaped(char *out, size_t size, const char *string, const char *open,
                           const char *special, const char *escape, const char *resume)
{
    const char *limit = out + size - sizeof("...'");
    char *end = stpcpy(out, open);

    while (*string) {
        char escaped[8];
        const char *fragment = string;
        size_t consumed = get_printable_length(string), length = consumed;

        if (consumed == 0 || (*special && strchr(special, *string))) {
            length = consumed
                         ? snprintf(escaped, sizeof(escaped), "%s%c%s", escape, *string, resume)
                         : snprintf(escaped, sizeof(escaped), "\\x%02x", (unsigned char)*string);
            fragment = escaped;
            consumed = 1;
        }
        if (length > (size_t)(limit - end)) {
            end = stpcpy(end, "...");
            break;
        }
        for (size_t i = 0; i < length; i++)
            *end++ = fragment[i];
        string += consumed;
    }
    stpcpy(end, *open ? "'" : "");
    return out;
}

char *escape_text(char *out, size_t size, const char *string)
{
    return write_escaped(out, size, string, "", "", "", "");
}

char *quote_shell(char *out, size_t size, const char *string)
{
    static const char safe_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@%";

    if (*string && string[strspn(string, safe_characters)] == '\0')
        return escape_text(out, size, string);
    for (size_t offset = 0, length; string[offset]; offset += length) {
        length = get_printable_length(string + offset);
        if (length == 0)
            return write_escaped(out, size, string, "$'", "'\\", "\\", "");
    }
    return write_escaped(out, size, string, "'", "'", "'\\", "'");
}
