/* A launch sets its tag and then checks that its record exists. A record is therefore deleted in
 * two steps: it is renamed, and then unlinked if a new process list still has no user of it. */
#include "daemon/store/launch_records.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "daemon/store/state_directory.h"
#include "sandbox/process/launch_record.h"
#include "sandbox/providers/providers.h"

#define RETIRED_SUFFIX ".old"

constexpr int RECORD_SIZE_MAX = 64 << 20;
constexpr int TEMP_FILE_AGE_MAX_S = 60;

/* Serializes reading the directory with renaming its entries. */
static pthread_mutex_t directory_mutex = PTHREAD_MUTEX_INITIALIZER;

bool path_list_covers(const struct path_list *directories, const char *path)
{
    for (size_t i = 0; i < directories->count; i++)
        if (path_is_within(path, directories->items[i]))
            return true;
    return false;
}

bool launch_allows_write(const struct stored_launch *launch, const char *path)
{
    return path_list_covers(&launch->allows, path) && !path_list_covers(&launch->denies, path);
}

/* Commands that started while there was no directory have no record, hence the sticky bit. */
int launch_records_create_directory(void)
{
    /* On macOS, mkdir() ignores that bit. */
    if (mkdirat(daemon_dir.fd, LAUNCH_RECORDS_NAME, S_ISVTX | S_IRWXU) < 0)
        return -1;
    return fchmodat(daemon_dir.fd, LAUNCH_RECORDS_NAME, S_ISVTX | S_IRWXU, 0);
}

static int open_directory(void)
{
    return openat(daemon_dir.fd, LAUNCH_RECORDS_NAME,
                  O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* An unknown field, which a later version may write, is ignored. */
static void decode_field(struct stored_launch *launch, enum launch_field field, const char *value,
                         struct arena *arena)
{
    struct path_list *paths = field == FIELD_ALLOW    ? &launch->allows
                              : field == FIELD_DENY   ? &launch->denies
                              : field == FIELD_SOCKET ? &launch->sockets
                                                      : nullptr;
    if (paths && path_is_normalized(value))
        ARENA_APPEND(arena, paths->items, paths->count, value);
    else if (field == FIELD_PROVIDER)
        launch->provider = value;
    else if (field == FIELD_PRIMARY && path_is_normalized(value))
        launch->primary = value;
    else if (field == FIELD_TOOL)
        launch->caller.tool = value;
    else if (field == FIELD_MODE)
        mode_parse(value, &launch->caller.mode, nullptr);
    launch->is_live |= field == FIELD_LIVE;
    launch->has_no_network |= field == FIELD_NO_NETWORK;
}

static void append_launch(struct launch_list *list, const struct string_buffer *text,
                          struct arena *arena)
{
    struct stored_launch launch = {.hash =
                                       tag_hash_bytes(text->data, text->length) & TAG_RECORD_MASK};
    char *copy = arena_alloc(arena, text->length + 1);

    arena->failed |= text->failed;
    if (arena->failed)
        return;
    memcpy(copy, text->data, text->length);
    for (const char *field = copy; field < copy + text->length; field += strlen(field) + 1)
        if (*field)
            decode_field(&launch, *field, field + 1, arena);
    if (launch.provider)
        ARENA_APPEND(arena, list->items, list->count, launch);
}

static void append_headers(struct launch_list *list, const struct provider *provider,
                           struct arena *arena)
{
    AUTO_LAUNCH_RECORD struct launch_record header = {};

    for (mrw_mode mode = 0; mode <= MRW_MODE_DANGER_FULL_ACCESS; mode++) {
        launch_record_init(&header, daemon_dir.path, provider, mode);
        append_launch(list, &header.text, arena);
    }
}

/* Returns 0, or -1 with errno. */
static int read_files(struct launch_list *list, struct arena *arena)
{
    struct stat status;

    launch_records_create_directory();
    list->may_have_unsaved = true;
    int fd = open_directory();
    AUTO_DIR DIR *directory = open_directory_stream(fd);
    if (fd < 0 || !directory)
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP ? 0 : -1;
    list->may_have_unsaved = fstat(fd, &status) < 0 || status.st_mode & S_ISVTX;

    for (const struct dirent *entry; (entry = read_directory_entry(directory));) {
        AUTO_BUFFER struct string_buffer text = {};
        list->file_count++;
        if (entry->d_name[0] == '.')
            continue;
        if (read_file_at(fd, entry->d_name, RECORD_SIZE_MAX, &text) == 0)
            append_launch(list, &text, arena);
        else if (errno != ENOENT && errno != EINVAL)
            return -1;
    }
    return errno ? -1 : 0;
}

int launch_records_load(struct launch_list *list, struct arena *arena, struct error *err)
{
    pthread_mutex_lock(&directory_mutex);
    int result = read_files(list, arena);
    if (result < 0)
        fail_errno(err, "cannot read %s/" LAUNCH_RECORDS_NAME, daemon_dir.path);
    pthread_mutex_unlock(&directory_mutex);

    append_headers(list, &provider_none, arena);
    for (size_t i = 0; providers[i]; i++)
        append_headers(list, providers[i], arena);
    return arena->failed ? fail_memory(err) : result;
}

const struct stored_launch *launch_list_find(const struct launch_list *list, struct process_tag tag)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].hash == (tag.key & TAG_RECORD_MASK))
            return &list->items[i];
    return nullptr;
}

static bool is_file_used(const char *name, const struct process_list *processes)
{
    uint64_t hash = strtoull(name, nullptr, 16);

    for (size_t i = 0; i < processes->count; i++)
        if ((processes->items[i].tag.key & TAG_RECORD_MASK) == hash)
            return true;
    return false;
}

static bool has_unsaved_launch(const struct launch_list *list, const struct process_list *processes)
{
    for (size_t i = 0; i < processes->count; i++) {
        const struct stored_launch *launch = launch_list_find(list, processes->items[i].tag);
        if (launch && !launch->primary)
            return true;
    }
    return false;
}

/* Also deletes the temporary file of a launch that was killed. Returns the number of retired files.
 */
static int retire_unused_files(DIR *directory, int fd, const struct process_list *processes)
{
    int retired_count = 0;

    for (const struct dirent *entry; (entry = read_directory_entry(directory));) {
        char retired[sizeof(entry->d_name) + sizeof(RETIRED_SUFFIX)];
        const char *name = entry->d_name;
        struct stat status;

        snprintf(retired, sizeof(retired), "%s" RETIRED_SUFFIX, name);
        if (name[0] != '.')
            retired_count += strstr(name, RETIRED_SUFFIX) || (!is_file_used(name, processes) &&
                                                              renameat(fd, name, fd, retired) == 0);
        else if (fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                 time(nullptr) - status.st_mtime > TEMP_FILE_AGE_MAX_S)
            unlinkat(fd, name, 0);
    }
    return retired_count;
}

static void delete_retired_files(DIR *directory, int fd, const struct process_list *processes)
{
    rewinddir(directory);
    for (const struct dirent *entry; (entry = read_directory_entry(directory));) {
        char name[LAUNCH_RECORD_NAME_SIZE];
        if (!strstr(entry->d_name, RETIRED_SUFFIX))
            continue;
        launch_record_format_name(strtoull(entry->d_name, nullptr, 16), name);
        if (is_file_used(name, processes))
            renameat(fd, entry->d_name, fd, name);
        else
            unlinkat(fd, entry->d_name, 0);
    }
}

static void delete_unused_files(const struct launch_list *list, const struct process_list *recent)
{
    AUTO_ARENA struct arena arena = {};
    int fd = open_directory();
    AUTO_DIR DIR *directory = open_directory_stream(fd);
    struct process_list current = {};

    if (fd < 0 || !directory)
        return;
    bool was_flag_cleared =
        list->may_have_unsaved && !has_unsaved_launch(list, recent) && fchmod(fd, S_IRWXU) == 0;
    if (retire_unused_files(directory, fd, recent) == 0 && !was_flag_cleared)
        return;
    bool is_listed = process_list_read(&current, &arena) == 0;
    if (is_listed)
        delete_retired_files(directory, fd, &current);
    if (was_flag_cleared && (!is_listed || has_unsaved_launch(list, &current)))
        fchmod(fd, S_ISVTX | S_IRWXU);
}

void launch_records_delete_unused(const struct launch_list *list,
                                  const struct process_list *processes)
{
    pthread_mutex_lock(&directory_mutex);
    delete_unused_files(list, processes);
    pthread_mutex_unlock(&directory_mutex);
}
