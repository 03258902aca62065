/* Strict wrappers for cJSON. Use json_parse() instead of cJSON's parser, and these getters, which
 * are case-sensitive and accept a NULL object. */
#pragma once

#include <cJSON.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/string_buffer.h"
#include "json/json_reader.h"

DEFINE_CLEANUP(cJSON *, cJSON_Delete)
#define AUTO_JSON CLEANUP(cJSON_Deletep)

/* Parses one value; thread-safe. Fails with `code` and the position for invalid syntax, text
 * after the value, invalid UTF-8, NUL or \u0000, a repeated key, and deep nesting. Skips a BOM. */
cJSON *json_parse(const char *bytes, size_t length, mrw_code code, struct error *err);
/* The same, but more than `values_max` values is MRW_E_TOO_LARGE: a parsed value takes forty
 * times the memory of its shortest text. */
cJSON *json_parse_bounded(const char *bytes, size_t length, size_t values_max, mrw_code code,
                          struct error *err);

/* The count that json_parse_bounded() limits. An empty array or object counts as two. */
size_t json_count_values(const cJSON *value);

cJSON *json_get(const cJSON *object, const char *key);
/* NULL unless the value is a string. */
const char *json_get_string(const cJSON *object, const char *key);
const char *json_get_string_or_empty(const cJSON *object, const char *key);
bool json_is_true(const cJSON *object, const char *key);
/* Returns false unless `value` is an integer that a double represents exactly. */
bool json_get_integer(const cJSON *value, int64_t *number);

/* Lossless encoding of a path: a string if it is UTF-8, else an array of byte values. */
cJSON *json_encode_path(const char *path);
/* The inverse. The result points into `value` or `arena`. Returns NULL if `value` has neither
 * form, or if allocation fails. */
const char *json_decode_path(const cJSON *value, struct arena *arena);
/* Returns the first string value in `value`, at any depth, that is not valid UTF-8, or NULL. */
const char *json_find_invalid_utf8(const cJSON *value);

/* Returns a key of `object` that is not in `known`, or NULL. */
const char *json_find_unknown_key(const cJSON *object, const char *const known[], size_t count);
/* Returns a key that differs from one in `known` only in case. Ignoring "Access" as unknown would
 * make a read-only root writable. */
const char *json_find_miscased_key(const cJSON *object, const char *const known[], size_t count);

/* Builders accept a NULL container, and always take ownership of `value`. They return false if
 * allocation fails, so that an incomplete message is never sent. */
bool json_put(cJSON *object, const char *key, cJSON *value);
bool json_push(cJSON *array, cJSON *value);
/* A NULL string is written as null. */
bool json_put_string(cJSON *object, const char *key, const char *string);
/* json_put_string() that escapes `path` with escape_text() if it is not valid UTF-8. */
bool json_put_path(cJSON *object, const char *key, const char *path);
bool json_put_bool(cJSON *object, const char *key, bool value);
/* Stores the digits as raw JSON, which json_get_integer() cannot read. */
bool json_put_integer(cJSON *object, const char *key, int64_t value);
/* `strings` is NULL-terminated, or NULL. */
cJSON *json_create_string_array(char *const strings[]);
/* Appends `value` on one line, with no newline. A NULL `value` sets `buffer->failed`. */
void buffer_append_json(struct string_buffer *buffer, const cJSON *value);
/* The same for a terminal: writes every control character as a \u escape, and invalid UTF-8 as
 * \ufffd. cJSON escapes only the characters below U+0020. */
void buffer_append_json_escaped(struct string_buffer *buffer, const cJSON *value);
/* Appends `string` as a JSON string. Needs no cJSON. */
void buffer_append_json_string(struct string_buffer *buffer, const char *string);
