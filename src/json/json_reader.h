/* A pull parser for JSON that allocates nothing and needs no cJSON, so the launcher can link it.
 * The first error is kept and ends every iteration, so a sequence of reads needs one check. It
 * rejects invalid UTF-8 and NUL characters, but does not check the syntax of numbers. */
#pragma once

#include <string.h>

constexpr int JSON_DEPTH_MAX = 64;

struct json_reader {
    char *cursor;
    const char *end;
    const char *error;  /* describes the input at `cursor`; NULL if no read has failed */
    size_t value_count; /* of the skipped values, counted as by json_count_values() */
};

#define JSON_READER(string) ((struct json_reader){.cursor = (string), .end = strchr(string, '\0')})

/* Skips whitespace and returns the next byte without consuming it, or NUL at the end. */
char json_peek_byte(struct json_reader *reader);
/* Validates and consumes one value. Does not modify the input. */
void json_skip_value(struct json_reader *reader);
/* Decodes a string in place. Returns a pointer into the input, or NULL on failure. */
const char *json_read_string(struct json_reader *reader);
/* The same for a path in either form of json_encode_path(). The input must be NUL-terminated. */
const char *json_read_path(struct json_reader *reader);

/* Advances to element `index` of an array, counting from 0. Returns false after the last one. */
bool json_find_element(struct json_reader *reader, size_t index);
/* Advances to the value of member `index` of an object. Returns its key, decoded in place, or NULL
 * after the last one. */
const char *json_read_key(struct json_reader *reader, size_t index);
/* Returns the start of the value of `key` in the JSON text `object`, or NULL if either is absent.
 * Does not modify `object`. */
char *json_find_member(char *object, const char *key);
