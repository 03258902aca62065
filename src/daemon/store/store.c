/* Names, reads and lists the workspace files: see store.h. */
#include "daemon/store/store.h"

#include <stdio.h>
#include <string.h>

#include "base/directory.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/path.h"
#include "base/string_list.h"
#include "daemon/sha256.h"
#include "daemon/store/file_format.h"
#include "daemon/store/state_directory.h"
#include "protocol/protocol.h"
#include "protocol/record_json.h"

constexpr int KEY_DIGITS = 16;
constexpr int DIGEST_DIGITS = SHA256_HEX_SIZE - 1;

static struct {
    struct user_dirs user_dirs;
    char home[PATH_MAX], default_state_dir[PATH_MAX];
    char cache_root[PATH_MAX]; /* the parent of each workspace's `cache_dir`; "" if unavailable */
} store;

static _Atomic uint64_t write_generation = 1;

int store_init(struct error *err)
{
    const char *home = path_get_home();
    char path[PATH_MAX];

    store.user_dirs.state_dir = daemon_dir.path;
    store.user_dirs.state_dir_literal = daemon_dir.literal_path;
    if (home && path_resolve(store.home, home, true) == 0)
        store.user_dirs.home = store.home;
    if (state_dir_get_default(path) == 0 && path_resolve(store.default_state_dir, path, true) == 0)
        store.user_dirs.default_state_dir = store.default_state_dir;

    /* Only the user's cache directory is resolved. A confined command may have created a symlink
     * below it, which must not be followed. */
    if (path_get_xdg_directory(path, "XDG_CACHE_HOME", ".cache") < 0 || !path_strip_name(path) ||
        path_resolve(store.cache_root, path, true) < 0 ||
        path_join(store.cache_root, store.cache_root, "mrw") < 0)
        store.cache_root[0] = '\0';
    return sha256_load(err);
}

const struct user_dirs *store_get_user_dirs(void)
{
    return &store.user_dirs;
}

char *store_format_file_name(const char *primary, char out[STORE_FILE_NAME_SIZE])
{
    sha256_hex(primary, strlen(primary), out);
    return strcat(out, ".json");
}

bool store_parse_file_name(const char *name, uint64_t *key)
{
    char digits[KEY_DIGITS + 1] = "";

    if (strspn(name, "0123456789abcdef") != DIGEST_DIGITS ||
        strcmp(name + DIGEST_DIGITS, ".json") != 0)
        return false;
    *key = strtoull(memcpy(digits, name, KEY_DIGITS), nullptr, 16);
    return true;
}

uint64_t store_compute_key(const char *primary)
{
    char name[STORE_FILE_NAME_SIZE];
    uint64_t key = 0;

    store_parse_file_name(store_format_file_name(primary, name), &key);
    return key;
}

uint64_t store_read_stat_hash(const char *primary)
{
    char name[STORE_FILE_NAME_SIZE];
    struct stat status;

    store_format_file_name(primary, name);
    if (fstatat(daemon_dir.workspaces_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return 0;
    return hash_file_status(&status);
}

void store_invalidate_reads(void)
{
    write_generation++;
}

/* The condition of a retry loop, with `*generation` initially 0. Returns true on the first call,
 * and if store_invalidate_reads() has been called since the previous one. */
static bool needs_read(uint64_t *generation)
{
    uint64_t previous = *generation;
    *generation = write_generation;
    return *generation != previous;
}

static const char *format_file_path(const char *name, char out[PATH_MAX])
{
    if (path_join(out, daemon_dir.path, WORKSPACES_NAME) < 0 || path_join(out, out, name) < 0)
        return name;
    return out;
}

/* Adds the path of the file `name` and a recovery hint to an error from read_file_json(). */
static int add_file_to_error(const char *name, struct error *err)
{
    char buffer[PATH_MAX], original_hint[ERROR_TEXT_MAX];
    const char *path = format_file_path(name, buffer);

    if (err->code == MRW_E_NO_MEMORY)
        return -1;
    strcpy(original_hint, err->hint);
    fail(err, MRW_E_STORAGE_UNAVAILABLE, "cannot load the stored workspace %s: %s", path,
         err->message);
    if (*original_hint)
        return hint(err, "%s", original_hint);
    return hint(err, "the file was not modified; fix it, or reset the workspace: mv %s %s.bad",
                QUOTED(path), QUOTED(path));
}

/* Leaves `bytes->data` nullptr if there is no file. Rejects a symlink, because a confined command
 * may be able to write its target. */
static int read_file_bytes(const char *name, struct string_buffer *bytes, uint64_t *stat_hash,
                           struct error *err)
{
    struct stat status;

    buffer_clear(bytes);
    *stat_hash = 0;
    AUTO_CLOSE int fd = openat(daemon_dir.workspaces_fd, name,
                               O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    bool is_open = fd >= 0 && fstat(fd, &status) == 0;
    if (is_open ? !S_ISREG(status.st_mode) : errno == ELOOP)
        return fail(err, MRW_E_STORAGE_UNAVAILABLE, "the path is not a regular file");
    if (is_open && read_all(fd, STORE_FILE_BYTES_MAX, bytes) == 0) {
        *stat_hash = hash_file_status(&status);
        return 0;
    }

    if (!is_open && errno == ENOENT)
        return 0;
    if (errno == EFBIG)
        return fail(err, MRW_E_STORAGE_UNAVAILABLE, "the file exceeds 1 MiB");
    fail_errno(err, "cannot read the workspace file");
    if (errno == EMFILE || errno == ENFILE)
        hint(err, "the limit on open files was reached; retry");
    return -1;
}

/* Sets `entry->json` and `entry->stat_hash`. */
static int read_file_json(const char *name, struct store_entry *entry, struct error *err)
{
    AUTO_BUFFER struct string_buffer bytes = {};
    char expected_name[STORE_FILE_NAME_SIZE];

    /* Once it is replaced, an open file may be overwritten as a spare: see reserve.c. */
    for (uint64_t generation = 0; needs_read(&generation);)
        if (read_file_bytes(name, &bytes, &entry->stat_hash, err) < 0)
            return -1;
    if (!bytes.data)
        return 0;
    entry->json = store_file_parse(bytes.data, bytes.length, err);
    if (!entry->json)
        return -1;

    const char *primary = json_get_string(entry->json, "primary");
    if (strcmp(name, store_format_file_name(primary, expected_name)) == 0)
        return 0;
    return fail(err, MRW_E_STORAGE_UNAVAILABLE, "\"primary\" %s is another workspace's", primary);
}

int store_load(const char *primary, struct store_entry *entry, struct error *err)
{
    ENSURE_ERROR(err);
    char name[STORE_FILE_NAME_SIZE], cache_dir[PATH_MAX];
    struct user_dirs user_dirs = store.user_dirs;

    if (read_file_json(store_format_file_name(primary, name), entry, err) < 0)
        return add_file_to_error(name, err);
    /* An absent file means no denies, so it must be absent from the current state directory. */
    if (!entry->json && !state_dir_is_intact()) {
        fail(err, MRW_E_STORAGE_UNAVAILABLE, "the state directory %s has just been replaced",
             daemon_dir.path);
        return hint(err, "retry the request");
    }

    /* The name is truncated because socket paths below `cache_dir` have a length limit. */
    name[KEY_DIGITS] = '\0';
    if (*store.cache_root && path_join(cache_dir, store.cache_root, name) == 0)
        user_dirs.cache_dir = cache_dir;
    entry->config = store_file_decode(entry->json, primary, &user_dirs);
    return entry->config ? 0 : fail_memory(err);
}

void store_entry_clear(struct store_entry *entry)
{
    config_free(entry->config);
    cJSON_Delete(entry->json);
}

static DIR *open_workspaces(void)
{
    return open_directory_stream(
        openat(daemon_dir.workspaces_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

/* Sets `name` to the next workspace file and returns 1. Returns 0 at the end of `stream`. */
static int read_next_name(DIR *stream, const char **name, struct error *err)
{
    for (const struct dirent *file; stream && (file = read_directory_entry(stream));) {
        *name = file->d_name;
        if (store_parse_file_name(*name, &(uint64_t){}))
            return 1;
    }
    return errno ? fail_errno(err, "cannot list the workspaces in %s", daemon_dir.path) : 0;
}

static int collect_files(config_collector *collect, struct config *destination, struct error *err)
{
    ENSURE_ERROR(err);
    AUTO_DIR DIR *stream = open_workspaces();
    const char *name;
    int status;

    while ((status = read_next_name(stream, &name, err)) > 0) {
        AUTO_STORE_ENTRY struct store_entry entry = {};
        if (read_file_json(name, &entry, err) < 0) {
            /* A transient failure must not be treated as a file without denies. */
            if (err->code == MRW_E_NO_MEMORY || err->sys == EMFILE || err->sys == ENFILE ||
                err->sys == EIO)
                return -1;
        } else if (entry.json) {
            const char *primary = json_get_string(entry.json, "primary");
            entry.config = store_file_decode(entry.json, primary, &store.user_dirs);
            if (!entry.config)
                return fail_memory(err);
            collect(entry.config, destination);
        }
    }
    return status;
}

struct config *store_collect_all(config_collector *collect, struct error *err)
{
    AUTO_CONFIG struct config *result = nullptr;

    /* readdir() may skip a file that is replaced during the scan. */
    for (uint64_t generation = 0; needs_read(&generation);) {
        config_free(result);
        result = config_new("/", &(struct user_dirs){});
        if (result && collect_files(collect, result, err) < 0)
            return nullptr;
    }
    return result && !result->arena.failed ? TAKE(result) : fail_memory_null(err);
}

/* Appends the serialized item for the file `name`. As a cJSON tree, 10,000 items would use
 * megabytes. Returns false if allocation fails. */
static bool append_list_item(const char *name, struct string_list *items)
{
    AUTO_STORE_ENTRY struct store_entry entry = {};
    AUTO_JSON cJSON *item = cJSON_CreateObject();
    char path[PATH_MAX];
    struct error err;
    bool ok;

    if (read_file_json(name, &entry, &err) < 0) {
        add_file_to_error(name, &err);
        ok = json_put_string(item, "file", ESCAPED(format_file_path(name, path))) &&
             json_put(item, "error", error_to_json(&err));
    } else if (entry.json) {
        snprintf(path, sizeof(path), "%.*s", KEY_DIGITS, name);
        ok = json_put_string(item, "primary", json_get_string(entry.json, "primary")) &&
             json_put_string(item, "cacheName", path);
    } else {
        return true;
    }
    AUTO_FREE char *text = ok ? cJSON_PrintUnformatted(item) : nullptr;
    if (text)
        strlist_add(items, text);
    return text && !items->arena.failed;
}

cJSON *store_list_workspaces(struct error *err)
{
    AUTO_STRING_LIST struct string_list items = {};
    AUTO_DIR DIR *stream = open_workspaces();
    const char *name;
    int status;

    while ((status = read_next_name(stream, &name, err)) > 0)
        if (!append_list_item(name, &items))
            return fail_memory_null(err);
    if (status < 0)
        return nullptr;
    if (items.count > 0)
        qsort(items.items, items.count, sizeof(*items.items), compare_strings);

    AUTO_BUFFER struct string_buffer array = {};
    buffer_append(&array, "[");
    for (size_t i = 0; i < items.count; i++)
        buffer_printf(&array, "%s%s", i ? "," : "", items.items[i]);
    buffer_append(&array, "]");
    strlist_clear(&items);

    AUTO_JSON cJSON *result = cJSON_CreateObject();
    bool ok = !array.failed && json_put(result, "workspaces", cJSON_CreateRaw(array.data)) &&
              json_put_path(result, "cacheDir", *store.cache_root ? store.cache_root : nullptr);
    return ok ? TAKE(result) : fail_memory_null(err);
}
