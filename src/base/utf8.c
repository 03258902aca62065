#include "base/utf8.h"

#include <string.h>

size_t utf8_decode(const char *bytes, size_t length, unsigned *code_point)
{
    static const unsigned smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (length == 0)
        return 0;

    unsigned value = (unsigned char)bytes[0];
    bool is_invalid_lead = (value & 0xC0) == 0x80 || value >= 0xF8;
    size_t size = 1 + (value >= 0xC0) + (value >= 0xE0) + (value >= 0xF0);
    if (is_invalid_lead || size > length)
        return 0;
    if (size > 1)
        value &= 0xFFu >> (size + 1);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3F);
    }
    if (value < smallest[size] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    if (code_point)
        *code_point = value;
    return size;
}

char *utf8_encode(char *output, unsigned code_point)
{
    static const unsigned char prefixes[] = {0x00, 0xC0, 0xE0, 0xF0};
    int continuation_count = (code_point > 0x7F) + (code_point > 0x7FF) + (code_point > 0xFFFF);

    *output++ = (char)(prefixes[continuation_count] | code_point >> 6 * continuation_count);
    while (continuation_count-- > 0)
        *output++ = (char)(0x80 | (code_point >> 6 * continuation_count & 0x3F));
    return output;
}

bool utf8_is_valid(const char *bytes, size_t length)
{
    for (size_t offset = 0, size; offset < length; offset += size) {
        size = (unsigned char)bytes[offset] < 0x80
                   ? 1
                   : utf8_decode(bytes + offset, length - offset, nullptr);
        if (size == 0)
            return false;
    }
    return true;
}

size_t utf8_get_bom_length(const char *bytes, size_t length)
{
    return length >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

bool is_control_character(unsigned c)
{
    return c < 0x20 || (c >= 0x7F && c <= 0x9F) || c == 0x61C || c == 0x200E || c == 0x200F ||
           (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}
