/* Escaping of untrusted text for a prompt. */
#include "context/prompt_escape.h"

#include <string.h>
#include <strings.h>

#include "base/utf8.h"

void prompt_append_quoted(struct string_buffer *out, const char *name, size_t limit)
{
    size_t start = out->length;
    const char *end = name + strlen(name);
    buffer_append(out, "\"");
    while (name < end && out->length - start < limit) {
        unsigned character = 0;
        size_t size = utf8_decode(name, end - name, &character);
        if (size == 0 || is_control_character(character) || *name == '<' || *name == '>') {
            buffer_printf(out, "\\x%02x", (unsigned char)*name++);
            continue;
        }
        if (*name == '"' || *name == '\\')
            buffer_append(out, "\\");
        buffer_append_n(out, name, size);
        name += size;
    }
    buffer_append(out, name < end ? "...\"" : "\"");
}

/* Whether the text at `cursor`, which follows a "<", has the prefix of mrw's tags. */
static bool is_reserved_tag(const char *cursor, const char *end)
{
    while (cursor < end && (*cursor == '/' || *cursor == ' ' || *cursor == '\t'))
        cursor++;
    return end - cursor >= 4 && strncasecmp(cursor, "mrw-", 4) == 0;
}

void prompt_append_content(struct string_buffer *out, const char *bytes, size_t length)
{
    char *output = buffer_reserve(out, length);
    if (!output)
        return;
    const char *end = bytes + length;
    for (const char *cursor = bytes + utf8_get_bom_length(bytes, length); cursor < end;) {
        unsigned character = 0;
        size_t size = utf8_decode(cursor, end - cursor, &character);
        if (*cursor == '<' && is_reserved_tag(cursor + 1, end)) {
            *output++ = '[';
        } else if (*cursor == '\r') {
            if (cursor + 1 == end || cursor[1] != '\n')
                *output++ = '\n';
        } else if (size == 0 ||
                   (is_control_character(character) && *cursor != '\n' && *cursor != '\t')) {
            *output++ = '?';
        } else {
            memcpy(output, cursor, size);
            output += size;
        }
        cursor += size ? size : 1;
    }
    *output = '\0';
    out->length = output - out->data;
}

size_t trim_partial_character(const char *bytes, size_t length)
{
    for (size_t tail_length = 1; tail_length <= 3 && tail_length <= length; tail_length++) {
        unsigned char byte = bytes[length - tail_length];
        if ((byte & 0xc0) == 0x80)
            continue;
        size_t sequence_length = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
        return sequence_length > tail_length ? length - tail_length : length;
    }
    return length;
}
