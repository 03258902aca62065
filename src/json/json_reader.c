#include "json/json_reader.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/utf8.h"

static const char SYNTAX_ERROR[] = "invalid JSON";

/* Stores `error` unless an earlier one is stored. Returns false. */
static bool set_error(struct json_reader *reader, const char *error)
{
    reader->error = reader->error ?: error;
    return false;
}

static bool reject_next_byte(struct json_reader *reader)
{
    unsigned char byte = reader->cursor < reader->end ? *reader->cursor : ' ';

    if (byte >= 0xfe || byte == '\0')
        return set_error(reader, "bytes that are not UTF-8 text");
    return set_error(reader, byte < ' ' ? "a control character" : SYNTAX_ERROR);
}

char json_peek_byte(struct json_reader *reader)
{
    for (; !reader->error && reader->cursor < reader->end; reader->cursor++) {
        char byte = *reader->cursor;
        if (byte != ' ' && byte != '\t' && byte != '\n' && byte != '\r')
            return byte;
    }
    return '\0';
}

static bool accept_byte(struct json_reader *reader, char expected)
{
    bool found = json_peek_byte(reader) == expected;
    reader->cursor += found;
    return found;
}

static bool require_byte(struct json_reader *reader, char expected)
{
    return accept_byte(reader, expected) || reject_next_byte(reader);
}

static bool has_prefix(const struct json_reader *reader, const char *prefix)
{
    size_t length = strlen(prefix);
    return length <= (size_t)(reader->end - reader->cursor) &&
           memcmp(reader->cursor, prefix, length) == 0;
}

/* Consumes \uXXXX and returns its value. Returns 0 on failure. */
static unsigned read_utf16_unit(struct json_reader *reader)
{
    char digits[5] = "";

    if (!has_prefix(reader, "\\u"))
        return set_error(reader, SYNTAX_ERROR);
    if (has_prefix(reader, "\\u0000"))
        return set_error(reader, "a NUL character (\\u0000)");
    if (reader->end - reader->cursor >= 6)
        memcpy(digits, reader->cursor + 2, 4);
    if (strspn(digits, "0123456789abcdefABCDEF") < 4)
        return set_error(reader, "a \\u escape without four hexadecimal digits");
    reader->cursor += 6;
    return strtoul(digits, nullptr, 16);
}

/* Consumes an escape sequence and returns its code point. Returns 0 on failure. */
static unsigned read_escape(struct json_reader *reader)
{
    static const char names[] = "\"\\/bfnrt", values[] = "\"\\/\b\f\n\r\t";
    const char *name = memchr(names, reader->cursor[1], sizeof(names) - 1);

    if (name) {
        reader->cursor += 2;
        return values[name - names];
    }
    unsigned high = read_utf16_unit(reader);
    if (high < 0xd800 || high > 0xdfff)
        return high;
    unsigned low = read_utf16_unit(reader);
    if (high > 0xdbff || low < 0xdc00 || low > 0xdfff)
        return set_error(reader, SYNTAX_ERROR);
    return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
}

/* Consumes one character of a string and returns its code point. Returns 0 on failure. */
static unsigned read_character(struct json_reader *reader)
{
    size_t remaining = reader->end - reader->cursor;
    unsigned code_point = 0;

    if (remaining == 0 || (remaining == 1 && *reader->cursor == '\\'))
        return set_error(reader, "an unterminated string");
    if (*reader->cursor == '\\')
        return read_escape(reader);
    if ((unsigned char)*reader->cursor < ' ')
        return set_error(reader, "a control character in a string");
    reader->cursor += utf8_decode(reader->cursor, remaining, &code_point);
    return code_point ?: set_error(reader, "bytes that are not UTF-8");
}

/* Consumes a string, and with `decode` also decodes it in place. Returns its start, or NULL. */
static const char *scan_string(struct json_reader *reader, bool decode)
{
    /* Printable ASCII except the quote and the backslash: nearly every byte of every string. */
    static const bool is_plain[256] = {
        [' ' ... '!'] = true, ['#' ... '['] = true, [']' ... 0x7f] = true};

    if (!require_byte(reader, '"'))
        return nullptr;
    for (char *string = reader->cursor, *output = string;;) {
        char *start = reader->cursor, *input = start;
        while (input < reader->end && is_plain[(unsigned char)*input])
            input++;
        reader->cursor = input;
        if (decode && output != start)
            memmove(output, start, input - start);
        output += input - start;

        if (input < reader->end && *input == '"') {
            reader->cursor++;
            if (decode)
                *output = '\0';
            return string;
        }
        unsigned code_point = read_character(reader);
        if (reader->error)
            return nullptr;
        if (decode)
            output = utf8_encode(output, code_point);
    }
}

const char *json_read_string(struct json_reader *reader)
{
    return scan_string(reader, true);
}

const char *json_read_path(struct json_reader *reader)
{
    if (json_peek_byte(reader) != '[')
        return json_read_string(reader);

    char *path = reader->cursor;
    size_t length = 0;
    while (json_find_element(reader, length)) {
        long byte = strtol(reader->cursor, &reader->cursor, 10);
        if (byte < 1 || byte > UINT8_MAX)
            set_error(reader, "a byte value outside 1 to 255");
        path[length++] = (char)byte;
    }
    path[length] = '\0';
    return reader->error ? nullptr : path;
}

static bool find_item(struct json_reader *reader, size_t index, char opening, char closing)
{
    if (index == 0)
        return require_byte(reader, opening) && !accept_byte(reader, closing);
    return !accept_byte(reader, closing) && require_byte(reader, ',');
}

bool json_find_element(struct json_reader *reader, size_t index)
{
    return find_item(reader, index, '[', ']');
}

static const char *scan_key(struct json_reader *reader, size_t index, bool decode)
{
    const char *key = find_item(reader, index, '{', '}') ? scan_string(reader, decode) : nullptr;
    return key && require_byte(reader, ':') ? key : nullptr;
}

const char *json_read_key(struct json_reader *reader, size_t index)
{
    return scan_key(reader, index, true);
}

static void skip_scalar(struct json_reader *reader, char first)
{
    const char *literal = first == 't' ? "true" : first == 'f' ? "false" : "null";

    if (first == '-' || isdigit((unsigned char)first))
        while (reader->cursor < reader->end && *reader->cursor &&
               strchr("0123456789+-.Ee", *reader->cursor))
            reader->cursor++;
    else if (has_prefix(reader, literal))
        reader->cursor += strlen(literal);
    else
        reject_next_byte(reader);
}

static void skip_nested_value(struct json_reader *reader, int depth)
{
    char first = json_peek_byte(reader);

    reader->value_count++;
    if (first == '"') {
        scan_string(reader, false);
    } else if (first != '[' && first != '{') {
        skip_scalar(reader, first);
    } else if (depth == JSON_DEPTH_MAX) {
        set_error(reader, "nesting deeper than 64 levels");
    } else {
        size_t count = 0;
        for (; first == '[' ? json_find_element(reader, count) : !!scan_key(reader, count, false);
             count++)
            skip_nested_value(reader, depth + 1);
        reader->value_count += count == 0;
    }
}

void json_skip_value(struct json_reader *reader)
{
    skip_nested_value(reader, 0);
}

char *json_find_member(char *object, const char *key)
{
    struct json_reader reader = object ? JSON_READER(object) : (struct json_reader){};
    size_t length = strlen(key);
    const char *name;

    for (size_t i = 0; object && (name = scan_key(&reader, i, false)); i++) {
        if (strncmp(name, key, length) == 0 && name[length] == '"')
            return json_peek_byte(&reader) ? reader.cursor : nullptr;
        json_skip_value(&reader);
    }
    return nullptr;
}
