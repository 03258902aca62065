#include "config/record_lookup.h"

#include <string.h>

#include "base/escape.h"
#include "base/path.h"
#include "config/mount_probe.h"

static bool field_equals(const char *field, const char *text)
{
    return field && *text && strcmp(field, text) == 0;
}

static bool has_path(const struct record *record, const char *path)
{
    return field_equals(record->path, path) || field_equals(record->recorded_path, path);
}

/* Sets `path` to `reference` in the form that a record stores, or to "". Accesses the disk only if
 * there is no lexical match, so that a root on an unresponsive mount can still be specified. */
static void resolve_reference(const struct record_list *list, const char *reference,
                              const char *cwd, char path[PATH_MAX])
{
    char absolute[PATH_MAX];

    path[0] = '\0';
    if (!*reference || (reference[0] != '/' && !cwd) || path_join(absolute, cwd, reference) < 0 ||
        path_normalize(path, absolute) < 0)
        return;
    for (size_t i = 0; i < list->count; i++)
        if (has_path(&list->items[i], path))
            return;
    if (probe_mounts((char *[]){absolute}, 1, nullptr) < 0 ||
        path_resolve(path, absolute, true) < 0)
        path[0] = '\0';
}

static int explain_no_match(const struct config *config, mrw_kind kind, const char *reference,
                            const char *path, struct error *err)
{
    if (kind == MRW_KIND_ROOT && field_equals(config->primary, path)) {
        fail(err, MRW_E_NOT_FOUND, "'%s' is the primary, not one of its additional roots",
             reference);
        return hint(err, "the primary is always part of the workspace; --mode sets its access");
    }
    fail(err, MRW_E_NOT_FOUND, "no %s of %s matches '%s'", kind_get_noun(kind), config->primary,
         reference);
    for (struct record_iterator it = {}; config_next_record(config, &it);) {
        const char *directory = record_get_path(it.record);
        if (it.kind == kind && field_equals(path_get_name(directory), reference))
            return hint(err, "did you mean %s? Specify that path, or %zu", directory, it.index + 1);
        if (it.kind == kind && path_is_below(path, directory))
            return hint(err, "the path is inside the %s %s", kind_get_noun(kind), directory);
        if (has_path(it.record, path))
            return hint(err, "the path is one of the %ss; to remove it: %s %s",
                        kind_get_noun(it.kind), RECORD_KINDS[it.kind].remove_command,
                        QUOTED(directory));
    }
    if (config->lists[kind].count == 0)
        return hint(err, "the list is empty; to list all workspaces: mrw list --all");
    return hint(err, "specify a record by %s, as shown by `mrw list`",
                RECORD_KINDS[kind].has_attributes ? "position, alias or path" : "path");
}

int config_find_record(const struct config *config, mrw_kind kind, const char *reference,
                       const char *cwd, struct error *err)
{
    const struct record_list *list = &config->lists[kind];
    char path[PATH_MAX];
    int match = -1;

    bool numeric = reference[strspn(reference, "0123456789")] == '\0';
    unsigned long position = numeric ? strtoul(reference, nullptr, 10) : 0;
    resolve_reference(list, reference, cwd, path);
    for (size_t i = 0; i < list->count; i++) {
        const struct record *record = &list->items[i];
        if (position != i + 1 && !field_equals(record->alias, reference) &&
            !field_equals(record->id, reference) && !has_path(record, path))
            continue;
        if (match >= 0) {
            fail(err, MRW_E_AMBIGUOUS, "'%s' matches both %s %d (%s) and %zu (%s)", reference,
                 kind_get_noun(kind), match + 1, record_get_path(&list->items[match]), i + 1,
                 record_get_path(record));
            return hint(err, "specify the record's position or absolute path");
        }
        match = (int)i;
    }
    return match >= 0 ? match : explain_no_match(config, kind, reference, path, err);
}
