/* Edits JSON with comments in the style of the surrounding text, and preserves every other byte.
 * The edits must be made in ascending order of offset. */
#pragma once

#include "base/string_buffer.h"
#include "base/string_list.h"
#include "json/jsonc.h"

struct jsonc_editor {
    const char *source; /* borrowed; NUL-terminated */
    size_t length;
    char *blanked;       /* `source` after jsonc_blank_extras() */
    const char *newline; /* the first line ending of `source` */
    const char *space;   /* after a colon or an inline comma: " ", or "" in minified text */
    size_t offset;       /* the length of `source` that `output` already covers */
    struct string_buffer output;
};

#define AUTO_JSONC_EDITOR CLEANUP(jsonc_editor_clear)

/* `source` must have been parsed successfully. Returns false if allocation fails. */
bool jsonc_editor_init(struct jsonc_editor *editor, const char *source);
/* Returns the edited text for the caller to free(), or NULL if an allocation has failed. */
char *jsonc_editor_take_output(struct jsonc_editor *editor);
void jsonc_editor_clear(struct jsonc_editor *editor);

/* Replaces the value of the object member at `member` with the JSON text `value`. */
void jsonc_replace_value(struct jsonc_editor *editor, struct span member, const char *value);

/* Appends the JSON texts `items` to the array or object at `container`. `default_indent` is one
 * level of indentation, for an empty container on a line that is not indented. */
void jsonc_append_items(struct jsonc_editor *editor, struct span container,
                        const struct string_list *items, const char *default_indent);

/* Appends to `output` an object of `members`, formatted like the non-empty object at `sample`, or
 * on one line if `sample` is empty. */
void jsonc_format_object(const struct jsonc_editor *editor, struct span sample,
                         const struct string_list *members, struct string_buffer *output);
