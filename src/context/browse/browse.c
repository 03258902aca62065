/* Stat, list and read inside a root. Memory use is bounded by the limits in browse.h. */
#include "context/browse/browse.h"

#include <string.h>
#include <sys/param.h>

#include "base/directory.h"
#include "base/open_nofollow.h"
#include "base/os.h"
#include "base/owned_result.h"
#include "base/path.h"
#include "base/percent_encoding.h"
#include "base/string_list.h"
#include "base/utf8.h"
#include "context/browse/root_read.h"
#include "context/prompt_escape.h"

static mrw_file_status convert_stat(const struct stat *status, bool is_symlink)
{
    struct timespec modified = os_get_mtime(status);
    /* Some file systems store timestamps that would overflow as milliseconds. */
    int64_t seconds = MAX(MIN(modified.tv_sec, INT64_MAX / 2000), INT64_MIN / 2000);
    return (mrw_file_status){
        .type = S_ISREG(status->st_mode)   ? MRW_TYPE_FILE
                : S_ISDIR(status->st_mode) ? MRW_TYPE_DIRECTORY
                : S_ISLNK(status->st_mode) ? MRW_TYPE_SYMLINK
                                           : MRW_TYPE_OTHER,
        .symlink = is_symlink,
        .size = status->st_size,
        .modified_ms = seconds * 1000 + modified.tv_nsec / 1000000,
    };
}

static int stat_nofollow(const char *path, struct stat *status)
{
    AUTO_CLOSE int parent = os_open_parent_nofollow(path, OS_OPEN_DIRECTORY);
    return parent < 0 ? -1 : fstatat(parent, path_get_name(path), status, AT_SYMLINK_NOFOLLOW);
}

int browse_stat(const struct config *config, const struct resolved_path *target,
                mrw_file_status *status, struct error *err)
{
    struct stat link_status, target_status;
    bool is_symlink =
        lstat(target->literal_path, &link_status) == 0 && S_ISLNK(link_status.st_mode);
    bool has_target = stat_nofollow(target->path, &target_status) == 0;
    if (!has_target && !is_symlink)
        return fail_errno(err, "cannot stat %s", target->path);
    *status = convert_stat(has_target ? &target_status : &link_status, is_symlink);
    return route_check_available(config, target, err);
}

/* The first `limit` names of a directory in byte order. `names` has a capacity of 2 * `limit`, and
 * is sorted and truncated to `limit` whenever it is full. */
struct name_selection {
    char **names;
    size_t count;
    size_t limit;
    bool is_truncated;
};

static void truncate_selection(struct name_selection *selection)
{
    qsort(selection->names, selection->count, sizeof(char *), compare_strings);
    for (; selection->count > selection->limit; selection->is_truncated = true)
        free(selection->names[--selection->count]);
}

static void clear_selection(struct name_selection *selection)
{
    while (selection->count > 0)
        free(selection->names[--selection->count]);
    free(selection->names);
}

/* Selects among the names that sort after `after`, and counts all entries in `total`. */
static int select_names(DIR *stream, const char *after, struct name_selection *selection,
                        size_t *total)
{
    for (const struct dirent *entry; (entry = read_directory_entry(stream)); ++*total) {
        const char *name = entry->d_name;
        if (strcmp(name, after) <= 0 ||
            (selection->is_truncated && strcmp(name, selection->names[selection->limit - 1]) > 0))
            continue;
        if (!(selection->names[selection->count++] = strdup(name)))
            return -1;
        if (selection->count == 2 * selection->limit)
            truncate_selection(selection);
    }
    return errno ? -1 : 0;
}

/* Returns false if the entry no longer exists. After any other error its type is "other". */
static bool stat_entry(const struct resolved_path *directory, int directory_fd, const char *name,
                       mrw_file_status *status)
{
    struct stat entry_status, target_status;
    if (fstatat(directory_fd, name, &entry_status, AT_SYMLINK_NOFOLLOW) < 0) {
        *status = (mrw_file_status){.type = MRW_TYPE_OTHER};
        return errno != ENOENT;
    }

    char path[PATH_MAX], target_path[PATH_MAX];
    bool is_symlink = S_ISLNK(entry_status.st_mode);
    bool has_target = is_symlink && path_join(path, directory->path, name) == 0 &&
                      resolve_in_root(target_path, directory->root, path) == 0 &&
                      stat_nofollow(target_path, &target_status) == 0;
    *status = convert_stat(has_target ? &target_status : &entry_status, is_symlink);
    return true;
}

static void fill_page(mrw_directory *page, const struct resolved_path *directory, int directory_fd,
                      const struct name_selection *selection)
{
    struct arena *arena = result_get_arena(page);
    mrw_entry *entries = arena_alloc(arena, selection->count * sizeof(*entries));
    const mrw_entry **list = arena_alloc(arena, (selection->count + 1) * sizeof(*list));
    for (size_t i = 0; !arena->failed && i < selection->count; i++) {
        entries[i].name = arena_copy(arena, selection->names[i]);
        if (stat_entry(directory, directory_fd, selection->names[i], &entries[i].status))
            list[page->count++] = &entries[i];
    }

    page->path = arena_copy(arena, directory->path);
    page->entries = list;
    page->limit = selection->limit;
    if (selection->is_truncated) {
        AUTO_BUFFER struct string_buffer cursor = {};
        percent_encode(&cursor, selection->names[selection->count - 1]);
        page->next = arena_copy(arena, cursor.data);
        arena->failed |= cursor.failed;
    }
}

mrw_directory *browse_list(const struct config *config, const struct resolved_path *target,
                           const char *cursor, size_t limit, struct error *err)
{
    limit = limit == 0 ? LIST_LIMIT_DEFAULT : MIN(limit, LIST_LIMIT_MAX);
    CLEANUP(clear_selection)
    struct name_selection selection = {.names = calloc(2 * limit, sizeof(char *)), .limit = limit};
    AUTO_RESULT mrw_directory *page = result_new(sizeof(*page), err);
    AUTO_FREE char *after = strdup(cursor ? cursor : "");
    if (!selection.names || !page || !after)
        return fail_memory_null(err);
    if (!percent_decode(after))
        return fail_null(err, MRW_E_USAGE, "invalid cursor: expected the \"next\" of a listing");

    AUTO_DIR DIR *stream =
        open_directory_stream(os_open_nofollow(target->path, O_RDONLY | O_DIRECTORY, 0));
    int fd = stream ? dirfd(stream) : -1;
    if (fd < 0 || select_names(stream, after, &selection, &page->total) < 0)
        return fail_errno_null(err, "cannot list %s", target->path);
    truncate_selection(&selection);
    fill_page(page, target, fd, &selection);
    return route_check_available(config, target, err) < 0 ? nullptr
                                                          : result_finish(TAKE(page), err);
}

/* Reads in small blocks, because the first one usually contains PREVIEW_LINES lines. */
static int read_first_lines(int fd, uint64_t size, struct string_buffer *out)
{
    constexpr int BLOCK_SIZE = 16 * 1024;
    size_t line_count = 0, end = 0;
    do {
        if (read_range(fd, end, BLOCK_SIZE, out) < 0)
            return -1;
        if (end == out->length)
            break;
        while (end < out->length && line_count < PREVIEW_LINES)
            line_count += out->data[end++] == '\n';
    } while (line_count < PREVIEW_LINES && end < size && end + BLOCK_SIZE <= READ_LENGTH_MAX);
    out->length = end < size ? trim_partial_character(out->data, end) : end;
    return 0;
}

mrw_content *browse_read(const struct config *config, const struct resolved_path *target,
                         const mrw_range *range, struct error *err)
{
    struct stat status;
    AUTO_CLOSE int fd = open_regular_file(target->path, &status);
    if (fd < 0 && errno == EINVAL)
        return fail_null(err, MRW_E_NOT_A_FILE, "%s is not a regular file", target->path);
    if (fd < 0)
        return fail_errno_null(err, "cannot read %s", target->path);

    AUTO_BUFFER struct string_buffer data = {};
    uint64_t size = status.st_size, offset = range ? MIN(range->offset, size) : 0;
    size_t length = range ? MIN(MIN(range->length, READ_LENGTH_MAX), size - offset) : 0;
    if ((range ? read_range(fd, offset, length, &data) : read_first_lines(fd, size, &data)) < 0)
        return fail_errno_null(err, "cannot read %s", target->path);

    AUTO_RESULT mrw_content *content = result_new(sizeof(*content), err);
    if (!content || route_check_available(config, target, err) < 0)
        return nullptr;
    *content = (mrw_content){
        .path = arena_copy(result_get_arena(content), target->path),
        .data = arena_copy_n(result_get_arena(content), data.data, data.length),
        .length = data.length,
        .size = size,
        .truncated = offset + data.length < size,
        .text = !memchr(data.data, '\0', data.length) && utf8_is_valid(data.data, data.length),
    };
    return result_finish(TAKE(content), err);
}
