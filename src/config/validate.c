#include "config/validate.h"

#include <string.h>

#include "base/path.h"
#include "config/path_rules.h"

/* Returns the validation error that does not depend on other records, or NULL. */
static const char *validate_record(const struct config *config, mrw_kind kind,
                                   const struct record *record)
{
    if (!record->id || !*record->id)
        return "the record has no id";
    if (!path_is_normalized(record->recorded_path))
        return "the record has no canonical recordedPath";
    if (!path_is_normalized(record->path))
        return "the record has no absolute path";
    if (!RECORD_KINDS[kind].grants)
        return nullptr;
    if (check_not_reserved(record->recorded_path, &config->user_dirs, nullptr) < 0)
        return "the path exposes the home directory or a state directory";
    return path_overlaps(record->recorded_path, config->primary) ? "the path overlaps the primary"
                                                                 : nullptr;
}

/* Invalidates both records, so that their order never affects what is allowed. */
static void mark_conflict(struct record *a, struct record *b, const char *message)
{
    a->validation_error = a->validation_error ?: message;
    b->validation_error = b->validation_error ?: message;
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp((*(struct record *const *)a)->id, (*(struct record *const *)b)->id);
}

static int compare_paths(const void *a, const void *b)
{
    return path_compare((*(struct record *const *)a)->recorded_path,
                        (*(struct record *const *)b)->recorded_path);
}

static void mark_duplicate_ids(struct record *records[], size_t count)
{
    qsort(records, count, sizeof(*records), compare_ids);
    for (size_t i = 1; i < count; i++)
        if (compare_ids(&records[i - 1], &records[i]) == 0)
            mark_conflict(records[i - 1], records[i], "another record has the same id");
}

static void mark_overlaps(struct record *records[], size_t count)
{
    qsort(records, count, sizeof(*records), compare_paths);
    for (size_t outer = 0, i = 1; i < count; i++) {
        if (path_is_within(records[i]->recorded_path, records[outer]->recorded_path))
            mark_conflict(records[outer], records[i], "the path overlaps another record");
        else
            outer = i;
    }
}

void config_validate(struct config *config)
{
    struct record *with_id[RECORDS_MAX], *granting[KIND_COUNT * RECORDS_MAX];
    size_t granting_count = 0;

    for (mrw_kind kind = 0; (int)kind < KIND_COUNT; kind++) {
        struct record_list *list = &config->lists[kind];
        size_t id_count = 0;

        for (size_t i = 0; i < list->count; i++) {
            struct record *record = &list->items[i];
            if (!record->validation_error || record->error_is_computed) {
                record->validation_error = validate_record(config, kind, record);
                record->error_is_computed = true;
            }
            if (i >= RECORDS_MAX) /* The decoder rejects such a file. */
                continue;
            if (record->id)
                with_id[id_count++] = record;
            if (RECORD_KINDS[kind].grants && !record->validation_error)
                granting[granting_count++] = record;
        }
        mark_duplicate_ids(with_id, id_count);
    }
    mark_overlaps(granting, granting_count);
}
