/* A scanner for JSON with comments and trailing commas. It recognizes only strings and brackets,
 * and does not report syntax errors. */
#pragma once

#include <stddef.h>

/* A byte range of a text. */
struct span {
    size_t start;
    size_t length;
};

/* Overwrites comments and trailing commas with spaces. Every other byte keeps its offset and its
 * line, so a parser's messages still point into the file. */
void jsonc_blank_extras(char *text, size_t length);

/* In a blanked `text`, finds the next top-level member whose value is an array or an object.
 * `value` is zero-initialized at first, and `key` excludes the quotes. Returns false after the last
 * one. */
bool jsonc_find_next_container(const char *text, size_t length, struct span *key,
                               struct span *value);

/* In a valid blanked `text`, advances `item`, zero-initialized at first, to the next element or
 * member of `container`. After the last one, returns false and leaves `item` unchanged. */
bool jsonc_find_next_item(const char *text, struct span container, struct span *item);
/* Returns the offset of the value of a `member` that jsonc_find_next_item() found. */
size_t jsonc_find_member_value(const char *text, struct span member);

/* Returns the offset of the first token at or after `offset`, skipping whitespace and comments. */
size_t jsonc_skip_trivia(const char *text, size_t length, size_t offset);
/* Returns the end of the comments that follow `offset` on its line, or `offset` if none does. */
size_t jsonc_skip_comments(const char *text, size_t length, size_t offset);

/* Overwrites every byte except line breaks with spaces. */
void jsonc_blank_range(char *text, size_t length);
