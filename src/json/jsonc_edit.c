/* Reads the structure from `blanked`, and the formatting from `source`. */
#include "json/jsonc_edit.h"

#include <string.h>

bool jsonc_editor_init(struct jsonc_editor *editor, const char *source)
{
    const char *line_end = source + strcspn(source, "\r\n");

    *editor = (struct jsonc_editor){
        .source = source,
        .length = strlen(source),
        .blanked = strdup(source),
        .newline = line_end[0] != '\r'   ? "\n"
                   : line_end[1] == '\n' ? "\r\n"
                                         : "\r",
    };
    if (!editor->blanked)
        return false;
    jsonc_blank_extras(editor->blanked, editor->length);
    const char *colon = strchr(editor->blanked, ':');
    editor->space = colon && !strchr(" \t\r\n", colon[1]) ? "" : " ";
    return true;
}

static void copy_source_until(struct jsonc_editor *editor, size_t offset)
{
    buffer_append_n(&editor->output, editor->source + editor->offset, offset - editor->offset);
    editor->offset = offset;
}

char *jsonc_editor_take_output(struct jsonc_editor *editor)
{
    copy_source_until(editor, editor->length);
    return buffer_detach(&editor->output);
}

void jsonc_editor_clear(struct jsonc_editor *editor)
{
    free(TAKE(editor->blanked));
    buffer_clear(&editor->output);
}

void jsonc_replace_value(struct jsonc_editor *editor, struct span member, const char *value)
{
    copy_source_until(editor, jsonc_find_member_value(editor->blanked, member));
    buffer_append(&editor->output, value);
    editor->offset = member.start + member.length;
}

static struct span find_last_item(const struct jsonc_editor *editor, struct span container)
{
    struct span item = {};

    while (jsonc_find_next_item(editor->blanked, container, &item))
        continue;
    return item;
}

/* Returns the offset after the comma that follows `item`, or 0 if none follows it. */
static size_t find_comma_end(const struct jsonc_editor *editor, struct span item)
{
    size_t offset = jsonc_skip_trivia(editor->source, editor->length, item.start + item.length);
    return editor->source[offset] == ',' ? offset + 1 : 0;
}

static size_t find_line_start(const struct jsonc_editor *editor, size_t offset)
{
    while (offset > 0 && !strchr("\r\n", editor->source[offset - 1]))
        offset--;
    return offset;
}

/* Whether only whitespace and comments precede `offset` on its line. */
static bool is_first_on_line(const struct jsonc_editor *editor, size_t offset)
{
    size_t line_start = find_line_start(editor, offset);
    return line_start + strspn(editor->blanked + line_start, " \t") >= offset;
}

/* Appends to `output` the indentation of the line that contains `offset`. */
static void append_indent(const struct jsonc_editor *editor, size_t offset,
                          struct string_buffer *output)
{
    const char *line = editor->source + find_line_start(editor, offset);
    buffer_append_n(output, line, strspn(line, " \t"));
}

/* Appends to `output` a line ending and the indentation of the line that contains `offset`. */
static void append_line_break(const struct jsonc_editor *editor, size_t offset,
                              struct string_buffer *output)
{
    buffer_append(output, editor->newline);
    append_indent(editor, offset, output);
}

/* Appends to `output` whitespace like that before the token at `offset`. */
static void append_padding(const struct jsonc_editor *editor, size_t offset,
                           struct string_buffer *output)
{
    if (is_first_on_line(editor, offset))
        append_line_break(editor, offset, output);
    else if (editor->source[offset - 1] == ' ')
        buffer_append(output, " ");
}

static void fill_empty_container(struct jsonc_editor *editor, struct span container,
                                 const struct string_list *items, const char *default_indent)
{
    struct string_buffer *output = &editor->output;
    bool indented = strchr(" \t", editor->source[find_line_start(editor, container.start)]);
    size_t closing_offset = container.start + container.length - 1;

    copy_source_until(editor,
                      jsonc_skip_comments(editor->source, editor->length, container.start + 1));
    for (size_t i = 0; i < items->count; i++) {
        buffer_append(output, i > 0 ? "," : "");
        append_line_break(editor, container.start, output);
        if (indented)
            append_indent(editor, container.start, output);
        else
            buffer_append(output, default_indent);
        buffer_append(output, items->items[i]);
    }
    if (find_line_start(editor, closing_offset) <= editor->offset)
        append_line_break(editor, container.start, output);
}

void jsonc_append_items(struct jsonc_editor *editor, struct span container,
                        const struct string_list *items, const char *default_indent)
{
    struct string_buffer *output = &editor->output;

    output->failed |= items->arena.failed;
    if (items->count == 0)
        return;
    struct span last = find_last_item(editor, container);
    if (last.length == 0) {
        fill_empty_container(editor, container, items, default_indent);
        return;
    }

    /* A comment on the line of the last item stays next to that item. */
    size_t comma_end = find_comma_end(editor, last);
    size_t item_end = comma_end ?: last.start + last.length;
    size_t comments_end = jsonc_skip_comments(editor->source, editor->length, item_end);
    bool comment_ends_line =
        comments_end > item_end && strchr("\r\n", editor->source[comments_end]);
    bool multiline = comment_ends_line || is_first_on_line(editor, last.start);

    copy_source_until(editor, item_end);
    buffer_append(output, comma_end ? "" : ",");
    copy_source_until(editor, comments_end);
    for (size_t i = 0; i < items->count; i++) {
        if (multiline)
            append_line_break(editor, last.start, output);
        else
            buffer_append(output, editor->space);
        buffer_printf(output, "%s%s", items->items[i],
                      comma_end || i + 1 < items->count ? "," : "");
    }
}

void jsonc_format_object(const struct jsonc_editor *editor, struct span sample,
                         const struct string_list *members, struct string_buffer *output)
{
    struct span first = {};
    bool has_sample = sample.length > 0 && jsonc_find_next_item(editor->blanked, sample, &first);

    output->failed |= members->arena.failed;
    for (size_t i = 0; i < members->count; i++) {
        buffer_append(output, i > 0 ? "," : "{");
        if (has_sample && (i == 0 || is_first_on_line(editor, first.start)))
            append_padding(editor, first.start, output);
        else
            buffer_append(output, editor->space);
        buffer_append(output, members->items[i]);
    }
    if (has_sample) {
        buffer_append(output, find_comma_end(editor, find_last_item(editor, sample)) ? "," : "");
        append_padding(editor, sample.start + sample.length - 1, output);
    } else {
        buffer_append(output, editor->space);
    }
    buffer_append(output, "}");
}
