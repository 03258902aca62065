/* All roots share one SID, derived from the exact set of their paths. With the primary's SID, a
 * removed root would remain writable in every later run in that workspace. */
#include "grant_set.h"

#include "dacl.h"
#include "path.h"
#include "temp_directory.h"

static int reject_overlap(const wchar_t *path, const wchar_t *other, bool other_is_primary)
{
    const wchar_t *codes[2][2] = {{L"nested", L"duplicate"},
                                  {L"primary-overlap", L"equals-primary"}};
    return fail(L"%ls: %ls overlaps %ls", codes[other_is_primary][path_is_equal(path, other)], path,
                other);
}

static int open_roots(struct grant_set *grants, const struct options *options)
{
    const wchar_t *paths[ROOTS_MAX];
    for (size_t i = 0; i < options->root_count; i++) {
        struct directory *root = &grants->roots[grants->root_count++];
        if (directory_open_root(root, options->roots[i]) < 0)
            return -1;
        paths[i] = root->path;
        for (size_t j = 0; j < i; j++)
            if (path_overlaps(paths[i], paths[j]))
                return reject_overlap(paths[i], paths[j], j == 0);
    }
    return sid_from_root_set(&grants->roots_sid, paths, grants->root_count);
}

static int check_sid(const wchar_t *actual, union sid *expected, const wchar_t *path)
{
    AUTO_LOCAL wchar_t *text = sid_to_string(expected);
    if (text && wcscmp(actual, text) != 0)
        return fail(L"usage: the SID of %ls is %ls, not %ls", path, text, actual);
    return text ? 0 : -1;
}

/* Sets temp_path and temp_sid. A host derives its SIDs from the paths before normalization. */
static int select_temp_directory(struct grant_set *grants, const struct options *options)
{
    grants->host_owns_temp = options->temp_sid;
    if (!grants->host_owns_temp) {
        grants->temp_path = temp_directory_generate_path(grants->temp_option.path);
        return grants->temp_path ? sid_from_temp(&grants->temp_sid, grants->temp_path) : -1;
    }
    union sid primary;
    if (sid_from_primary(&primary, options->roots[0]) < 0 ||
        check_sid(options->write_sid, &primary, options->roots[0]) < 0 ||
        sid_from_temp(&grants->temp_sid, options->temp) < 0 ||
        check_sid(options->temp_sid, &grants->temp_sid, options->temp) < 0)
        return -1;
    grants->temp_path = wide_format(L"%ls", grants->temp_option.path);
    return grants->temp_path ? 0 : -1;
}

int grant_set_init(struct grant_set *grants, const struct options *options)
{
    if ((options->writable && open_roots(grants, options) < 0) ||
        directory_open(&grants->temp_option, options->temp) < 0 ||
        select_temp_directory(grants, options) < 0)
        return -1;
    for (size_t i = 0; i < grants->root_count; i++)
        if (path_overlaps(grants->temp_path, grants->roots[i].path))
            return fail(L"reserved: the temp directory %ls overlaps root %ls; pass another --temp",
                        grants->temp_option.path, grants->roots[i].path);
    return 0;
}

static int grant_temp_directory(struct grant_set *grants)
{
    if (!grants->host_owns_temp && temp_directory_create(grants->temp_path) < 0)
        return -1;
    grants->temp_created = !grants->host_owns_temp;
    if (directory_open_root(&grants->temp, grants->temp_path) < 0 ||
        dacl_grant(&grants->temp, &grants->temp_sid) < 0)
        return -1;
    if (!SetEnvironmentVariableW(L"TEMP", grants->temp_path) ||
        !SetEnvironmentVariableW(L"TMP", grants->temp_path))
        return fail_win32(L"cannot set TEMP and TMP");
    return 0;
}

int grant_set_apply(struct grant_set *grants)
{
    for (size_t i = 0; i < grants->root_count; i++)
        if (dacl_grant(&grants->roots[i], &grants->roots_sid) < 0)
            return -1;
    if (grants->root_count > 0 && grant_temp_directory(grants) < 0)
        return -1;
    /* Verify last: propagating ACEs through a large tree is slow, and a path may have changed. */
    for (size_t i = 0; i < grants->root_count; i++)
        if (directory_verify(&grants->roots[i]) < 0)
            return -1;
    return 0;
}

void grant_set_clear(struct grant_set *grants)
{
    directory_close(&grants->temp);
    /* The warning must not use the prefix by which hosts detect a runner failure. */
    if (grants->temp_created && temp_directory_remove(grants->temp_path) < 0)
        error_print(L"mrw-acl-run: warning");
    free(grants->temp_path);
    directory_close(&grants->temp_option);
    for (size_t i = 0; i < grants->root_count; i++)
        directory_close(&grants->roots[i]);
    *grants = (struct grant_set){};
}
