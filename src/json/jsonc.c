#include "json/jsonc.h"

#include <string.h>

static bool is_line_break(char byte)
{
    return byte == '\n' || byte == '\r';
}

static bool is_whitespace(char byte)
{
    return byte == ' ' || byte == '\t' || is_line_break(byte);
}

void jsonc_blank_range(char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (!is_line_break(text[i]))
            text[i] = ' ';
}

/* Returns the length of the string at `cursor`. An unterminated string ends with its line. */
static size_t get_string_length(const char *cursor, size_t remaining)
{
    size_t i = 1;
    while (i < remaining && cursor[i] != '"' && !is_line_break(cursor[i]))
        i += cursor[i] == '\\' ? 2 : 1;
    return i < remaining ? i + 1 : remaining;
}

/* Returns the length of the comment or no-break space at `cursor`, or 0. */
static size_t get_comment_length(const char *cursor, size_t remaining)
{
    if (remaining < 2)
        return 0;
    if (memcmp(cursor, "\xc2\xa0", 2) == 0)
        return 2;
    if (memcmp(cursor, "/*", 2) == 0) {
        const char *end = memmem(cursor + 2, remaining - 2, "*/", 2);
        return end ? (size_t)(end + 2 - cursor) : remaining;
    }
    size_t length = 0;
    if (memcmp(cursor, "//", 2) == 0)
        while (length < remaining && !is_line_break(cursor[length]))
            length++;
    return length;
}

void jsonc_blank_extras(char *text, size_t length)
{
    char *comma = nullptr; /* the previous token, if it is a comma */

    for (size_t i = 0; i < length;) {
        size_t comment_length = get_comment_length(text + i, length - i);
        char byte = text[i];
        if (comment_length > 0) {
            jsonc_blank_range(text + i, comment_length);
            i += comment_length;
            continue;
        }
        if (comma && (byte == ']' || byte == '}'))
            *comma = ' ';
        if (!is_whitespace(byte))
            comma = byte == ',' ? text + i : nullptr;
        i += byte == '"' ? get_string_length(text + i, length - i) : 1;
    }
}

bool jsonc_find_next_container(const char *text, size_t length, struct span *key,
                               struct span *value)
{
    long depth = value->length > 0 ? 1 : 0;

    *key = (struct span){};
    for (size_t i = value->start + value->length; i < length; i++) {
        if (text[i] == '"') {
            size_t size = get_string_length(text + i, length - i);
            if (depth == 1 && size >= 2)
                *key = (struct span){i + 1, size - 2};
            i += size - 1;
        } else if (text[i] == '{' || text[i] == '[') {
            if (++depth == 2)
                value->start = i;
        } else if ((text[i] == '}' || text[i] == ']') && depth > 0) {
            if (--depth == 1) {
                value->length = i + 1 - value->start;
                return true;
            }
        }
    }
    return false;
}

bool jsonc_find_next_item(const char *text, struct span container, struct span *item)
{
    size_t limit = container.start + container.length - 1;
    size_t start = item->length > 0 ? item->start + item->length : container.start + 1;
    long depth = 0;

    while (start < limit && (is_whitespace(text[start]) || text[start] == ','))
        start++;
    if (start >= limit)
        return false;
    size_t end = start;
    while (end < limit && (depth > 0 || text[end] != ',')) {
        depth += (text[end] == '{' || text[end] == '[') - (text[end] == '}' || text[end] == ']');
        end += text[end] == '"' ? get_string_length(text + end, limit - end) : 1;
    }
    while (is_whitespace(text[end - 1]))
        end--;
    *item = (struct span){start, end - start};
    return true;
}

size_t jsonc_find_member_value(const char *text, struct span member)
{
    size_t offset = member.start + get_string_length(text + member.start, member.length);

    while (is_whitespace(text[offset]) || text[offset] == ':')
        offset++;
    return offset;
}

size_t jsonc_skip_trivia(const char *text, size_t length, size_t offset)
{
    for (size_t size = 1; size > 0 && offset < length; offset += size)
        size = is_whitespace(text[offset]) ? 1 : get_comment_length(text + offset, length - offset);
    return offset;
}

size_t jsonc_skip_comments(const char *text, size_t length, size_t offset)
{
    for (;;) {
        size_t start = offset;
        while (start < length && (text[start] == ' ' || text[start] == '\t'))
            start++;
        size_t size = get_comment_length(text + start, length - start);
        if (size == 0)
            return offset;
        offset = start + size;
    }
}
