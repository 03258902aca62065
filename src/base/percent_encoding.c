#include "base/percent_encoding.h"

#include <ctype.h>
#include <string.h>

void percent_encode(struct string_buffer *out, const char *string)
{
    while (*string) {
        size_t plain = 0;
        while (string[plain] > ' ' && string[plain] <= '~' && string[plain] != '%')
            plain++;
        buffer_append_n(out, string, plain);
        string += plain;
        if (*string)
            buffer_printf(out, "%%%02X", (unsigned char)*string++);
    }
}

bool percent_decode(char *string)
{
    char *to = string;

    for (const char *from = string; *from; to++) {
        if (*from == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2])) {
            *to = (char)strtol((char[]){from[1], from[2], '\0'}, nullptr, 16);
            from += 3;
        } else {
            *to = *from++;
        }
        if (!*to)
            return false;
    }
    *to = '\0';
    return true;
}
