/* Merges a workspace's roots into a workspace file: see export.h. */
#include "context/workspace_file/export.h"

#include <fnmatch.h>
#include <string.h>

#include "base/path.h"
#include "context/workspace_file/workspace_file.h"
#include "json/json.h"
#include "json/jsonc_edit.h"

/* The directory and root that an entry of the file refers to. */
struct entry_match {
    const char *path;          /* absolute, and canonical if it exists; nullptr if not local */
    const struct record *root; /* nullptr if `path` is not a root */
};

struct export_context {
    const struct config *config;
    const struct workspace_format *format;
    struct workspace_file *file;
    struct jsonc_editor *editor;
    struct entry_match *matches; /* parallel to `file->entries` */
    struct workspace_export *result;
    struct error *err;
};

PRINTF_LIKE(4, 5)
static void report_difference(struct export_context *context, enum export_action action,
                              const char *written, const char *format, ...)
{
    struct workspace_export *result = context->result;
    va_list arguments;
    va_start(arguments, format);
    ARENA_APPEND(&result->arena, result->differences, result->difference_count,
                 (struct export_difference){action, arena_copy(&result->arena, written),
                                            arena_vformat(&result->arena, format, arguments)});
    va_end(arguments);
}

/* Returns the valid root whose `path` or `recorded_path` equals `path`, or nullptr. */
static const struct record *find_root(const struct config *config, const char *path)
{
    const struct record_list *roots = &config->lists[MRW_KIND_ROOT];
    for (size_t i = 0; i < roots->count; i++) {
        const struct record *root = &roots->items[i];
        if (!root->validation_error &&
            (strcmp(root->recorded_path, path) == 0 || strcmp(root->path, path) == 0))
            return root;
    }
    return nullptr;
}

/* Lexical comparison comes first, so that a missing or redirected root still matches its entry. */
static int match_entry(struct export_context *context, const char *entry_path,
                       struct entry_match *match)
{
    char normalized[PATH_MAX];
    const char *directory = context->file->directory, *path = normalized;
    if (!entry_path || entry_path_normalize(normalized, directory, entry_path) < 0)
        return 0;

    struct path_info path_info;
    if (!find_root(context->config, normalized)) {
        if (entry_path_resolve(normalized, directory, entry_path, &path_info, context->err) == 0)
            path = path_info.canonical;
        else if (is_fatal_entry_error(context->err))
            return -1;
    }
    match->root = find_root(context->config, path);
    match->path = arena_copy(&context->file->arena, path);
    return match->path ? 0 : fail_memory(context->err);
}

/* Returns the index of the entry that import uses for `root`, which is its first valid one; else
 * the index of an invalid one; else -1. */
static long find_entry_index(const struct export_context *context, const struct record *root)
{
    long invalid_index = -1;
    for (size_t i = 0; i < context->file->count; i++) {
        if (context->matches[i].root != root)
            continue;
        if (!context->file->entries[i].skipped)
            return (long)i;
        invalid_index = (long)i;
    }
    return invalid_index;
}

/* Returns `string` as JSON text. If allocation fails, returns "" and marks the result as failed. */
static const char *quote_json(struct export_context *context, const char *string)
{
    AUTO_JSON cJSON *json = cJSON_CreateString(string);
    AUTO_BUFFER struct string_buffer text = {};
    buffer_append_json_escaped(&text, json);
    const char *copy = text.failed ? nullptr : arena_copy(&context->file->arena, text.data);
    context->result->arena.failed |= !copy;
    return copy ? copy : "";
}

/* Adds the text of an object member to `members`, unless `value` is nullptr. */
static void add_member(struct export_context *context, struct string_list *members, const char *key,
                       const char *value)
{
    if (value)
        strlist_printf(members, "\"%s\":%s%s", key, context->editor->space,
                       quote_json(context, value));
}

/* Returns the alias to write to `entry`, or nullptr. `raw_alias` is its untrimmed alias, or "". */
static const char *merge_alias(struct export_context *context, const mrw_import_entry *entry,
                               const char *raw_alias, const struct record *root)
{
    const char *key = context->format->alias_key;
    if (!root->alias) {
        if (entry->alias)
            report_difference(context, EXPORT_KEEP, entry->written,
                              "%s stays \"%s\"; the root has no alias", key, entry->alias);
        return nullptr;
    }
    if (strcmp(raw_alias, root->alias) == 0 ||
        (entry->alias && strcmp(entry->alias, root->alias) == 0))
        return nullptr;
    report_difference(context, EXPORT_UPDATE, entry->written, "%s: \"%s\" -> \"%s\"", key,
                      raw_alias, root->alias);
    return root->alias;
}

/* Returns the access to write to `entry`, or nullptr for no change. */
static const char *merge_access(struct export_context *context, const mrw_import_entry *entry,
                                const struct record *root)
{
    const char *key = context->format->access_key, *access = access_get_name(root->access);
    if (entry->access == root->access)
        return nullptr;
    if (entry->access == MRW_ACCESS_READ_ONLY) {
        report_difference(context, EXPORT_KEEP, entry->written,
                          "%s stays read-only; the root's access is %s", key, access);
        return nullptr;
    }
    report_difference(context, EXPORT_UPDATE, entry->written, "%s: %s -> %s", key,
                      access_get_name(entry->access), access);
    return access;
}

/* Writes the alias and access of `root` to `entry`, whose object is at `span`. */
static int update_entry(struct export_context *context, const mrw_import_entry *entry,
                        struct span span, const struct record *root)
{
    struct jsonc_editor *editor = context->editor;
    AUTO_JSON cJSON *object =
        json_parse(editor->blanked + span.start, span.length, MRW_E_INVALID_FILE, context->err);
    if (!object)
        return -1;
    const char *keys[] = {context->format->alias_key, context->format->access_key};
    const char *alias =
        merge_alias(context, entry, json_get_string_or_empty(object, keys[0]), root);
    const char *values[] = {alias, merge_access(context, entry, root)};

    struct span member = {};
    for (const cJSON *child = object->child;
         child && jsonc_find_next_item(editor->blanked, span, &member); child = child->next) {
        int key_index = find_name_index(keys, COUNT_OF(keys), child->string);
        if (key_index >= 0 && values[key_index])
            jsonc_replace_value(editor, member, quote_json(context, TAKE(values[key_index])));
    }
    AUTO_STRING_LIST struct string_list new_members = {};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        add_member(context, &new_members, keys[i], values[i]);
    jsonc_append_items(editor, span, &new_members, context->format->indent);
    return 0;
}

static int merge_entry(struct export_context *context, size_t index, struct span span)
{
    const mrw_import_entry *entry = &context->file->entries[index];
    const struct entry_match *match = &context->matches[index];

    if (entry->skipped)
        report_difference(context, EXPORT_KEEP, entry->written, "%s", entry->reason);
    else if (match->root && find_entry_index(context, match->root) == (long)index)
        return update_entry(context, entry, span, match->root);
    else if (match->root)
        report_difference(context, EXPORT_KEEP, entry->written, "duplicate of an earlier entry");
    else if (!match->path || strcmp(match->path, context->config->primary) != 0)
        report_difference(context, EXPORT_KEEP, entry->written, "not a root of this workspace");
    return 0;
}

/* Returns a read-only entry that an entry for `root` would make writable, or nullptr: import skips
 * an entry that is nested in another. */
static const mrw_import_entry *find_overridden_entry(const struct export_context *context,
                                                     const struct record *root)
{
    for (size_t i = 0; root->access != MRW_ACCESS_READ_ONLY && i < context->file->count; i++)
        if (context->file->entries[i].access == MRW_ACCESS_READ_ONLY && context->matches[i].path &&
            path_is_below(context->matches[i].path, root->recorded_path))
            return &context->file->entries[i];
    return nullptr;
}

/* Appends the relative path from `directory` to `path`. */
static void append_relative_path(struct string_buffer *out, const char *directory, const char *path)
{
    char ancestor[PATH_MAX];
    path_copy(ancestor, directory);
    for (; !path_is_within(path, ancestor); path_strip_name(ancestor))
        buffer_append(out, out->length > 0 ? "/.." : "..");

    /* Without a leading "./", a directory named "c:" would be parsed as a drive. */
    if (out->length == 0)
        buffer_append(out, ".");
    const char *suffix = path + strlen(ancestor);
    if (*suffix)
        buffer_printf(out, "/%s", suffix + (*suffix == '/'));
}

/* Adds the text of an entry for `root` to `entries`, formatted like the entry at `sample`. */
static void add_entry(struct export_context *context, const struct record *root, struct span sample,
                      struct string_list *entries)
{
    AUTO_BUFFER struct string_buffer path = {}, object = {};
    append_relative_path(&path, context->file->directory, root->recorded_path);
    entries->arena.failed |= path.failed;
    if (path.failed)
        return;
    const mrw_import_entry *overridden = find_overridden_entry(context, root);
    if (overridden) {
        report_difference(context, EXPORT_SKIP, path.data,
                          "the root contains the read-only entry %s, and would make it writable",
                          overridden->written);
        return;
    }

    const char *access = access_get_name(root->access);
    AUTO_STRING_LIST struct string_list members = {};
    add_member(context, &members, "path", path.data);
    add_member(context, &members, context->format->alias_key, root->alias);
    add_member(context, &members, context->format->access_key,
               root->access == MRW_ACCESS_INHERIT ? nullptr : access);
    jsonc_format_object(context->editor, sample, &members, &object);
    entries->arena.failed |= object.failed;
    if (!object.failed)
        strlist_add(entries, object.data);
    report_difference(context, EXPORT_ADD, path.data, "access %s%s%s", access,
                      root->alias ? "; alias " : "", root->alias ? root->alias : "");
}

/* Appends the roots that have no entry to the array at `list`, and reports a different order. */
static void append_roots(struct export_context *context, struct span list, struct span sample)
{
    const struct record_list *roots = &context->config->lists[MRW_KIND_ROOT];
    AUTO_STRING_LIST struct string_list entries = {};
    long highest_index = -1;

    /* A non-empty list may omit the primary intentionally, as in a monorepo. */
    if (context->format->lists_primary && context->file->count == 0 &&
        (context->editor->source == context->format->empty_text || roots->count > 0))
        add_entry(context, &(struct record){.recorded_path = context->config->primary}, sample,
                  &entries);
    for (size_t i = 0; i < roots->count; i++) {
        if (roots->items[i].validation_error)
            continue;
        long index = find_entry_index(context, &roots->items[i]);
        if (index < 0) {
            add_entry(context, &roots->items[i], sample, &entries);
            if (entries.count > 0)
                highest_index = (long)context->file->count;
        } else if (index < highest_index) {
            report_difference(context, EXPORT_KEEP, context->file->entries[index].written,
                              "not reordered; it is root %zu of this workspace", i + 1);
        } else {
            highest_index = index;
        }
    }
    jsonc_append_items(context->editor, list, &entries, context->format->indent);
}

static int merge_list(struct export_context *context)
{
    struct workspace_file *file = context->file;
    const char *text = context->editor->blanked, *list_key = context->format->list_key;
    struct span key, list = {};
    do {
        if (!jsonc_find_next_container(text, context->editor->length, &key, &list))
            return fail(context->err, MRW_E_INVALID_FILE, "expected the key \"%s\" without escapes",
                        list_key);
    } while (key.length != strlen(list_key) || memcmp(text + key.start, list_key, key.length) != 0);

    if (!(context->matches = arena_alloc(&file->arena, file->count * sizeof(*context->matches))))
        return fail_memory(context->err);
    for (size_t i = 0; i < file->count; i++)
        if (match_entry(context, file->entries[i].path, &context->matches[i]) < 0)
            return -1;

    struct span item = {}, sample = {};
    for (size_t i = 0; i < file->count && jsonc_find_next_item(text, list, &item); i++) {
        if (merge_entry(context, i, item) < 0)
            return -1;
        if (text[item.start] == '{')
            sample = item;
    }
    append_roots(context, list, sample);
    return 0;
}

/* Fails unless import can read `text`: the appended entries may exceed its limits. */
static int check_importable(const char *text, const char *primary, struct error *err)
{
    size_t length = strlen(text);
    if (length > WORKSPACE_FILE_SIZE_MAX)
        return fail(err, MRW_E_TOO_LARGE, "with the roots added, the file exceeds %d KiB",
                    WORKSPACE_FILE_SIZE_MAX / 1024);
    AUTO_WORKSPACE_FILE struct workspace_file file = {};
    if (workspace_file_parse(&file, text, length, primary, err) < 0)
        return fail(err, err->code, "with the roots added, %s", err->message);
    return 0;
}

/* Merges the roots into the content of `file`, or into a new file if that is empty. */
static int merge_content(struct workspace_export *result, const struct config *config,
                         const struct workspace_format *format, struct workspace_file *file,
                         struct error *err)
{
    bool is_new = file->content.length == 0;
    const char *source = is_new ? format->empty_text : file->content.data;
    size_t length = is_new ? strlen(source) : file->content.length;
    if (workspace_file_parse(file, source, length, config->primary, err) < 0)
        return -1;
    if (file->format != format->name || strlen(source) != length)
        return fail(err, MRW_E_INVALID_FILE, "the content is not in the %s format", format->name);

    AUTO_JSONC_EDITOR struct jsonc_editor editor = {};
    if (!jsonc_editor_init(&editor, source))
        return fail_memory(err);
    struct export_context context = {config, format, file, &editor, .result = result, .err = err};
    if (merge_list(&context) < 0)
        return -1;
    if (!(result->text = jsonc_editor_take_output(&editor)) || result->arena.failed)
        return fail_memory(err);
    result->changed = is_new || strcmp(result->text, source) != 0;
    return result->changed ? check_importable(result->text, config->primary, err) : 0;
}

int workspace_export_merge(struct workspace_export *result, const struct config *config,
                           const char *path, struct error *err)
{
    ENSURE_ERROR(err);
    bool is_vs_code = fnmatch(CODE_WORKSPACE_FORMAT.pattern, path, FNM_CASEFOLD) == 0;
    if (!is_vs_code && fnmatch(DSH_WORKSPACE_FORMAT.pattern, path, FNM_CASEFOLD) != 0) {
        fail(err, MRW_E_USAGE, "cannot export to %s: unknown file extension", path);
        return hint(err, "name the file %s, or %s for VS Code", DSH_WORKSPACE_FORMAT.pattern,
                    CODE_WORKSPACE_FORMAT.pattern);
    }
    auto format = is_vs_code ? &CODE_WORKSPACE_FORMAT : &DSH_WORKSPACE_FORMAT;

    AUTO_WORKSPACE_FILE struct workspace_file file = {};
    if (workspace_file_load(&file, path, config->primary, err) < 0 &&
        (!file.directory || err->code != MRW_E_MISSING))
        return -1;
    if (merge_content(result, config, format, &file, err) == 0)
        return 0;
    if (is_fatal_entry_error(err))
        return -1;
    fail(err, err->code == MRW_E_TOO_LARGE ? MRW_E_TOO_LARGE : MRW_E_INVALID_FILE,
         "cannot export to %s: %s", path, err->message);
    return hint(err, "fix or remove the file, or export to another file");
}

int workspace_export_create(struct workspace_export *result, const struct config *config,
                            const char *directory, struct error *err)
{
    ENSURE_ERROR(err);
    AUTO_WORKSPACE_FILE struct workspace_file file = {.directory = directory};
    return merge_content(result, config, &DSH_WORKSPACE_FORMAT, &file, err);
}

void workspace_export_clear(struct workspace_export *result)
{
    free(result->text);
    arena_clear(&result->arena);
    *result = (struct workspace_export){};
}
