/* Each entry is first validated in isolation, because a nested entry is skipped only if the entry
 * that contains it is valid, in either order. The remaining entries are added in file order. */
#include "context/workspace_file/import.h"

#include <string.h>

#include "base/owned_result.h"
#include "base/path.h"
#include "config/update.h"

/* Short entries can resolve to long paths, so this bounds the daemon's memory for a preview. */
constexpr int PREVIEW_TEXT_MAX = 256 * 1024;

struct import_context {
    struct config *draft; /* a copy of the workspace's config */
    const char *directory;
    struct arena *arena;
    mrw_import_entry *entries;
    size_t count;
    struct error *err;
};

/* Records the current error as the reason to skip `entry`. Returns -1 if the error is fatal. */
static int skip_entry(struct import_context *context, mrw_import_entry *entry)
{
    entry->skipped = context->err->code;
    entry->reason = arena_copy(context->arena, context->err->message);
    return is_fatal_entry_error(context->err) ? -1 : 0;
}

/* Returns the index of the new record in the draft, or -1. */
static int add_draft_root(struct import_context *context, const mrw_import_entry *entry)
{
    struct error *err = context->err;
    struct path_info path_info = {.directory = true};
    path_copy(path_info.path, entry->path);
    path_copy(path_info.canonical, entry->recorded_path);
    struct record_options options = {.id = "", .added_at = "", .access = entry->access};
    int index = config_add_record(context->draft, MRW_KIND_ROOT, &path_info, &options, err);
    if (index >= 0 || entry->access == MRW_ACCESS_INHERIT)
        return index;

    /* Import does not modify an existing root, so the reason reports a different access. */
    const struct record_list *roots = &context->draft->lists[MRW_KIND_ROOT];
    for (size_t i = 0; i < roots->count; i++)
        if (strcmp(record_get_path(&roots->items[i]), path_info.canonical) == 0 &&
            roots->items[i].access != entry->access)
            fail(err, err->code, "%s; its access stays %s, not %s", err->message,
                 access_get_name(roots->items[i].access), access_get_name(entry->access));
    return -1;
}

/* Sets the paths of `entry` from `source`, and fails unless it could be added by itself. */
static int validate_entry(struct import_context *context, const mrw_import_entry *source,
                          mrw_import_entry *entry)
{
    char normalized[PATH_MAX];
    struct path_info info;
    if (entry_path_resolve(normalized, context->directory, source->path, &info, context->err) < 0)
        return -1;
    entry->path = arena_copy(context->arena, info.path);
    entry->recorded_path = arena_copy(context->arena, info.canonical);
    if (!entry->path || !entry->recorded_path)
        return fail_memory(context->err);
    if (source->recorded_path && strcmp(source->recorded_path, info.canonical) != 0)
        return fail(context->err, MRW_E_REDIRECTED, "%s was granted as %s, but now resolves to %s",
                    info.path, source->recorded_path, info.canonical);

    int index = add_draft_root(context, entry);
    if (index < 0)
        return -1;
    config_remove_record(context->draft, MRW_KIND_ROOT, index);
    return 0;
}

static int check_not_nested(struct import_context *context, const mrw_import_entry *entry)
{
    for (size_t i = 0; i < context->count; i++) {
        const mrw_import_entry *other = &context->entries[i];
        if (!other->skipped && path_is_below(entry->recorded_path, other->recorded_path))
            return fail(context->err, MRW_E_NESTED, "%s is inside another entry, %s%s",
                        entry->recorded_path, other->recorded_path,
                        entry->access == other->access ? "" : ", whose access applies instead");
    }
    return 0;
}

static int add_entry(struct import_context *context, mrw_import_entry *entry)
{
    int index = add_draft_root(context, entry);
    if (index < 0)
        return skip_entry(context, entry);
    if (config_set_alias(context->draft, index, entry->alias, context->err) == 0)
        return 0;
    if (context->err->code != MRW_E_INVALID_ALIAS)
        return -1;
    entry->alias = nullptr;
    entry->reason = arena_format(context->arena, "the alias is omitted: %s", context->err->message);
    return 0;
}

static size_t get_text_size(const mrw_import_entry *entry)
{
    const char *strings[] = {entry->written, entry->path, entry->recorded_path, entry->alias,
                             entry->reason};
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        size += strings[i] ? strlen(strings[i]) : 0;
    return size;
}

static int evaluate_entries(struct import_context *context, const mrw_import_entry sources[])
{
    mrw_import_entry *entries = context->entries;
    for (size_t i = 0, text_size = 0; i < context->count; i++) {
        entries[i] = (mrw_import_entry){
            .written = arena_copy(context->arena, sources[i].written),
            .alias = arena_copy(context->arena, sources[i].alias),
            .access = sources[i].access,
            .skipped = sources[i].skipped,
            .reason = arena_copy(context->arena, sources[i].reason),
        };
        if (!entries[i].skipped && validate_entry(context, &sources[i], &entries[i]) < 0 &&
            skip_entry(context, &entries[i]) < 0)
            return -1;
        if ((text_size += get_text_size(&entries[i])) > PREVIEW_TEXT_MAX)
            return fail(context->err, MRW_E_TOO_LARGE, "the entries' paths exceed %d KiB in total",
                        PREVIEW_TEXT_MAX / 1024);
    }

    for (size_t i = 0; i < context->count; i++)
        if (!entries[i].skipped && check_not_nested(context, &entries[i]) < 0)
            skip_entry(context, &entries[i]);
    for (size_t i = 0; i < context->count; i++)
        if (!entries[i].skipped && add_entry(context, &entries[i]) < 0)
            return -1;
    return 0;
}

mrw_import *import_create_preview(const struct config *config, const char *directory,
                                  const char *format, const mrw_import_entry entries[],
                                  size_t count, struct error *err)
{
    ENSURE_ERROR(err);
    AUTO_RESULT mrw_import *import = result_new(sizeof(*import), err);
    if (!import)
        return nullptr;
    AUTO_CONFIG struct config *draft = config_copy(config);
    struct arena *arena = result_get_arena(import);
    mrw_import_entry *copies = arena_alloc(arena, count * sizeof(*copies));
    const mrw_import_entry **list = arena_alloc(arena, (count + 1) * sizeof(*list));
    if (!draft || !copies || !list)
        return fail_memory_null(err);

    struct import_context context = {draft, directory, arena, copies, count, err};
    if (evaluate_entries(&context, entries) < 0)
        return nullptr;
    *import = (mrw_import){.format = format, .entries = list};
    for (size_t i = 0; i < count; i++) {
        list[i] = &copies[i];
        import->additions += !copies[i].skipped;
    }
    return result_finish(TAKE(import), err);
}
