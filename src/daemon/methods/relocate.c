/* Copies the records to the new primary and then clears the old workspace, so the method can be
 * repeated after a crash between the two steps. */
#include "daemon/methods/relocate.h"

#include <string.h>

#include "base/os.h"
#include "base/path.h"
#include "config/grant_history.h"
#include "config/marker.h"
#include "config/mount_probe.h"
#include "config/path_rules.h"
#include "config/update.h"
#include "daemon/methods/params.h"

/* The directory that was renamed: the primary, or the ancestor that moved with it. */
struct renamed_directory {
    char from[PATH_MAX];
    char to[PATH_MAX];
};

static void find_renamed_directory(struct renamed_directory *renamed, const char *from,
                                   const char *to)
{
    char parent[PATH_MAX];

    path_copy(renamed->from, from);
    path_copy(renamed->to, to);
    for (path_copy(parent, from);
         strcmp(path_get_name(renamed->from), path_get_name(renamed->to)) == 0 &&
         path_strip_name(parent) && !is_canonical_directory(parent);) {
        path_strip_name(renamed->from);
        path_strip_name(renamed->to);
    }
}

static const char *rebase_path(const struct renamed_directory *renamed, const char *path,
                               char out[PATH_MAX])
{
    if (!path_is_normalized(path) || !path_is_within(path, renamed->from))
        return path;
    const char *suffix = path + strlen(renamed->from);
    if (path_join(out, renamed->to, suffix + (*suffix == '/')) < 0 || path_normalize(out, out) < 0)
        return path;
    return out;
}

/* If `draft` has a record of the same directory, the more restrictive access applies. */
static int merge_record(struct config *draft, mrw_kind kind, const struct record *record,
                        struct error *err)
{
    struct record_list *list = &draft->lists[kind];

    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(record_get_path(&list->items[i]), record_get_path(record)) != 0)
            continue;
        if (record->access == MRW_ACCESS_READ_ONLY ||
            list->items[i].access == MRW_ACCESS_READ_WRITE)
            list->items[i].access = record->access;
        return 0;
    }
    if (list->count == RECORDS_MAX)
        return fail(err, MRW_E_TOO_MANY_ROOTS, "the two workspaces have more than %d %ss together",
                    RECORDS_MAX, RECORD_KINDS[kind].noun);
    return config_append_record(draft, kind, record) ? 0 : fail_memory(err);
}

/* A grant is rebased only if its marker proves that the directory has moved with the primary. */
static bool may_rebase_record(const struct config *draft, mrw_kind kind,
                              const struct record *record, const char *new_path)
{
    char former_path[PATH_MAX];

    return record_denies_writes(kind, record, false) ||
           (marker_find_former_path(&draft->user_dirs, new_path, MARKER_ROOT, former_path) &&
            strcmp(former_path, record_get_path(record)) == 0);
}

static int merge_records(struct config *draft, const struct config *source,
                         const struct renamed_directory *renamed, struct error *err)
{
    char path[PATH_MAX], recorded_path[PATH_MAX];

    for (struct record_iterator it = {}; config_next_record(source, &it);) {
        struct record record = *it.record;
        if (rebase_path(renamed, record_get_path(&record), recorded_path) == recorded_path &&
            may_rebase_record(draft, it.kind, &record, recorded_path)) {
            record.path = rebase_path(renamed, record.path, path);
            record.recorded_path = recorded_path;
            /* The stored text of an invalid record, with the former path, would be saved as it is.
             */
            if (record.validation_error && record.stored)
                return fail(err, MRW_E_INVALID_FILE, "the record of %s is invalid; remove it first",
                            record_get_path(it.record));
        }
        if (merge_record(draft, it.kind, &record, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < source->cap_count; i++)
        if (config_set_cap(draft, source->caps[i], true, err) < 0 && err->code != MRW_E_DUPLICATE)
            return -1;
    return 0;
}

/* Copies each pair with its former and its new paths, since either directory may exist. */
static int merge_history(const struct config *draft, const char *from,
                         const struct renamed_directory *renamed, struct error *err)
{
    AUTO_BUFFER struct string_buffer history = {}, source = {};
    char directory[PATH_MAX], git_directory[PATH_MAX];
    const char *pair[2];

    if (grant_history_load(&draft->user_dirs, draft->primary, &history) < 0 ||
        grant_history_load(&draft->user_dirs, from, &source) < 0)
        return fail_errno(err, "cannot read the grant history of %s", from);
    for (size_t offset = 0; grant_history_read_pair(&source, &offset, pair);) {
        grant_history_add(&history, pair[0], pair[1]);
        grant_history_add(&history, rebase_path(renamed, pair[0], directory),
                          rebase_path(renamed, pair[1], git_directory));
    }
    if (source.length > 0 && grant_history_save(&draft->user_dirs, draft->primary, &history) < 0)
        return fail_errno(err, "cannot copy the grant history of %s", from);
    return 0;
}

/* Fails if `from` still exists, unless a marker shows that it was renamed to `draft->primary`. */
static int check_source(const struct config *draft, const char *from, struct error *err)
{
    char former_path[PATH_MAX];

    if (!path_is_normalized(from))
        return fail(err, MRW_E_USAGE, "the parameter \"from\" must be a canonical path");
    if (probe_mounts((char *[]){(char *)from}, 1, err) < 0)
        return -1;
    if (!is_canonical_directory(from) || (marker_find_former_path(&draft->user_dirs, draft->primary,
                                                                  MARKER_REGISTERED, former_path) &&
                                          strcmp(former_path, from) == 0))
        return 0;
    fail(err, MRW_E_EXISTS, "%s still exists, so its workspace has not moved", from);
    return hint(err, "run `mrw relocate` in the new directory with its previous path; to copy "
                     "roots, use `mrw export` and `mrw import`");
}

static cJSON *copy_from_source(struct config *draft, const cJSON *params, struct error *err)
{
    AUTO_STORE_ENTRY struct store_entry source = {};
    struct renamed_directory renamed;

    const char *from = params_get_string(params, "from", err);
    if (!from || config_check_primary_exists(draft, err) < 0 ||
        check_source(draft, from, err) < 0 || store_load(from, &source, err) < 0)
        return nullptr;
    find_renamed_directory(&renamed, from, draft->primary);
    if (merge_records(draft, source.config, &renamed, err) < 0 ||
        merge_history(draft, from, &renamed, err) < 0)
        return nullptr;
    return check_json_allocation(cJSON_CreateObject(), err);
}

static cJSON *clear_source(struct config *draft, const cJSON *params, struct error *err)
{
    AUTO_JSON cJSON *result = cJSON_CreateObject();
    size_t record_count = draft->cap_count;
    char primary[PATH_MAX], former_path[PATH_MAX];

    if (!os_resolve_path(json_get_string(params, "primary"), primary))
        return fail_errno_null(err, "cannot resolve %s", json_get_string(params, "primary"));
    if (marker_find_former_path(&draft->user_dirs, primary, MARKER_REGISTERED, former_path) &&
        strcmp(former_path, draft->primary) == 0 &&
        marker_remove(&draft->user_dirs, primary, MARKER_REGISTERED) == 0)
        marker_create(&draft->user_dirs, primary, MARKER_REGISTERED);

    draft->cap_count = 0;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        record_count += draft->lists[kind].count;
        draft->lists[kind].count = 0;
    }
    if (json_put_string(result, "primary", primary) &&
        json_put_string(result, "from", draft->primary) &&
        json_put_integer(result, "records", (int64_t)record_count))
        return TAKE(result);
    return fail_memory_null(err);
}

static const struct method clear_step = {"relocate", .edit = clear_source};

const struct method relocate_methods[] = {
    {"relocate", "from", .edit = copy_from_source, .source_step = &clear_step},
    {},
};
