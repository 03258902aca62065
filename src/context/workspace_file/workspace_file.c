/* An invalid entry is skipped with a reason. No default is substituted for an invalid value,
 * because that could make a read-only root writable. */
#include "context/workspace_file/workspace_file.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/path.h"
#include "base/percent_encoding.h"
#include "base/string_list.h"
#include "json/json.h"
#include "json/jsonc.h"

constexpr int FORMAT_VERSION = 1;
constexpr int JSON_VALUES_MAX = 16384;

const struct workspace_format DSH_WORKSPACE_FORMAT = {
    .name = "dsh-workspace",
    .pattern = "*.dsh-workspace.json",
    .list_key = "roots",
    .alias_key = "alias",
    .access_key = "access",
    .empty_text = "{\n  \"version\": 1,\n  \"roots\": []\n}\n",
    .indent = "  ",
};

const struct workspace_format CODE_WORKSPACE_FORMAT = {
    .name = "code-workspace",
    .pattern = "*.code-workspace",
    .list_key = "folders",
    .alias_key = "name",
    .access_key = "mrw.access", /* VS Code has no access key of its own */
    .empty_text = "{\n\t\"folders\": []\n}\n",
    .indent = "\t",
    .lists_primary = true,
};

static int parse_path(const char *path, struct arena *arena, mrw_import_entry *entry,
                      struct error *err)
{
    if (!path || !*path)
        return fail(err, MRW_E_INVALID_FILE, "the entry has no \"path\"");
    const char *drive = path + (path[0] == '/');
    if (path[0] == '\\' || strncmp(path, "//", 2) == 0 ||
        (isalpha((unsigned char)drive[0]) && drive[1] == ':' && strchr("/\\", drive[2])))
        return fail(err, MRW_E_UNSUPPORTED_PATH, "Windows drive and network paths are unsupported");
    entry->path = arena_copy(arena, path);
    return 0;
}

static int parse_uri(const char *uri, struct arena *arena, mrw_import_entry *entry,
                     struct error *err)
{
    if (strncasecmp(uri, "file:///", strlen("file:///")) != 0 &&
        strncasecmp(uri, "file://localhost/", strlen("file://localhost/")) != 0)
        return fail(err, MRW_E_UNSUPPORTED_PATH, "the URI is remote; expected a local file: URI");
    char *path = arena_copy(arena, strchr(uri + strlen("file://"), '/'));
    if (path && !percent_decode(path))
        return fail(err, MRW_E_UNSUPPORTED_PATH, "the URI contains an encoded NUL");
    return parse_path(path, arena, entry, err);
}

/* Returns a copy of the string at `key` without surrounding spaces, or nullptr if that is empty. */
static const char *parse_alias(const cJSON *item, const char *key, struct arena *arena)
{
    const char *alias = json_get_string_or_empty(item, key);
    alias += strspn(alias, " ");
    size_t length = strlen(alias);
    while (length > 0 && alias[length - 1] == ' ')
        length--;
    return length > 0 ? arena_copy_n(arena, alias, length) : nullptr;
}

/* Fills in `entry`, or fails with the reason to skip it. Sets `path` even if another key is
 * invalid, so that export does not add a second entry for that path. */
static int parse_entry(const cJSON *item, const struct workspace_format *format,
                       struct arena *arena, mrw_import_entry *entry, struct error *err)
{
    bool is_vs_code = format == &CODE_WORKSPACE_FORMAT;
    const char *path = json_get_string(item, "path"), *uri = json_get_string(item, "uri");
    int path_result = is_vs_code && !path && uri ? parse_uri(uri, arena, entry, err)
                                                 : parse_path(path, arena, entry, err);

    /* An unknown key may be a misspelled access key. Only VS Code's format allows other keys. */
    const char *key, *keys[] = {"path", format->alias_key, format->access_key};
    if (is_vs_code && (key = json_find_miscased_key(item, &format->access_key, 1)))
        return fail(err, MRW_E_INVALID_FILE, "the key \"%s\" is not in lower case", key);
    if (!is_vs_code && (key = json_find_unknown_key(item, keys, COUNT_OF(keys))))
        return fail(err, MRW_E_INVALID_FILE,
                    "unknown key \"%.100s\": expected \"path\", \"alias\" or \"access\"", key);

    entry->alias = parse_alias(item, format->alias_key, arena);
    const cJSON *access = json_get(item, format->access_key);
    if (access && !cJSON_IsNull(access) && !cJSON_IsString(access))
        return fail(err, MRW_E_INVALID_FILE, "\"%s\" is not a string", format->access_key);
    if (cJSON_IsString(access) &&
        access_parse(cJSON_GetStringValue(access), &entry->access, err) < 0)
        return error_set_code(err, MRW_E_INVALID_FILE);
    return path_result;
}

/* The key of the recorded path encodes the access. The most restrictive key takes precedence. */
static int parse_registry_entry(const cJSON *item, struct arena *arena, mrw_import_entry *entry,
                                struct error *err)
{
    static const char *const KEYS[] = {
        [MRW_ACCESS_READ_ONLY] = "readOnlyRecordedPath",
        [MRW_ACCESS_INHERIT] = "recordedPath",
        [MRW_ACCESS_READ_WRITE] = "readWriteRecordedPath",
    };
    mrw_access access = json_get(item, KEYS[MRW_ACCESS_READ_ONLY]) ? MRW_ACCESS_READ_ONLY
                        : json_get(item, KEYS[MRW_ACCESS_INHERIT]) ? MRW_ACCESS_INHERIT
                                                                   : MRW_ACCESS_READ_WRITE;
    const char *recorded_path = json_get_string(item, KEYS[access]);
    if (!recorded_path)
        return fail(err, MRW_E_INVALID_FILE, "the record has no recorded path");
    entry->alias = parse_alias(item, "alias", arena);
    entry->access = access;
    entry->recorded_path = arena_copy(arena, recorded_path);
    return parse_path(json_get_string(item, "path"), arena, entry, err);
}

/* `format` is nullptr for a registry. */
static int parse_entries(struct workspace_file *file, const struct workspace_format *format,
                         const cJSON *list, struct error *err)
{
    size_t count = cJSON_GetArraySize(list);
    if (count > WORKSPACE_FILE_ENTRIES_MAX)
        return fail(err, MRW_E_TOO_LARGE, "the file has more than %d entries",
                    WORKSPACE_FILE_ENTRIES_MAX);

    file->format = format ? format->name : "dsh-registry";
    file->entries = arena_alloc(&file->arena, count * sizeof(*file->entries));
    for (const cJSON *item = list->child; file->entries && item; item = item->next) {
        mrw_import_entry *entry = &file->entries[file->count++];
        const char *label = json_get_string(item, "path");
        label = label ? label : json_get_string_or_empty(item, "uri");
        entry->written = *label ? arena_copy(&file->arena, label)
                                : arena_format(&file->arena, "entry %zu", file->count);
        int result = format ? parse_entry(item, format, &file->arena, entry, err)
                            : parse_registry_entry(item, &file->arena, entry, err);
        if (result < 0) {
            entry->skipped = err->code;
            entry->reason = arena_copy(&file->arena, err->message);
        }
    }
    return file->arena.failed ? fail_memory(err) : 0;
}

static int check_version(const cJSON *object, struct error *err)
{
    const cJSON *version = json_get(object, "version");
    if (cJSON_IsNumber(version) && version->valuedouble == FORMAT_VERSION)
        return 0;
    fail(err, MRW_E_INVALID_FILE, "expected \"version\" to be the number %d", FORMAT_VERSION);
    if (cJSON_IsNumber(version))
        return hint(err, "if a newer program wrote the file, upgrade mrw");
    return hint(err, "write the number without quotes: \"version\": %d", FORMAT_VERSION);
}

static int parse_registry(struct workspace_file *file, const cJSON *document, const char *primary,
                          struct error *err)
{
    const cJSON *unit = json_get(document, "unit");
    if (strcmp(json_get_string_or_empty(unit, "name"), "multi_root_workspace") != 0)
        return fail(err, MRW_E_INVALID_FILE, "expected the unit name \"multi_root_workspace\"");
    if (check_version(unit, err) < 0)
        return -1;

    const cJSON *workspaces = json_get(json_get(document, "tables"), "roots");
    const cJSON *roots = json_get(json_get(workspaces, primary), "roots");
    if (cJSON_IsArray(roots))
        return parse_entries(file, nullptr, roots, err);
    fail(err, MRW_E_NOT_FOUND, "the registry has no roots for the primary %s", primary);
    if (cJSON_IsObject(workspaces) && workspaces->child)
        hint(err, "import the registry in one of its workspaces: mrw -w %s import FILE",
             QUOTED(workspaces->child->string));
    return -1;
}

/* Empties unused members such as "settings" before parsing, because editors accept errors in them,
 * such as a duplicate key, that the strict parser rejects. */
static cJSON *parse_document(const char *bytes, size_t length, struct error *err)
{
    static const char *const USED_KEYS[] = {"folders", "roots", "unit", "tables"};

    AUTO_BUFFER struct string_buffer text = {};
    buffer_append_n(&text, bytes, length);
    if (text.failed)
        return fail_memory_null(err);
    jsonc_blank_extras(text.data, length);
    for (struct span key, value = {}; jsonc_find_next_container(text.data, length, &key, &value);) {
        char name[16];
        snprintf(name, sizeof(name), "%.*s", (int)key.length, text.data + key.start);
        if (find_name_index(USED_KEYS, COUNT_OF(USED_KEYS), name) < 0)
            jsonc_blank_range(text.data + value.start + 1, value.length - 2);
    }

    cJSON *json = json_parse_bounded(text.data, length, JSON_VALUES_MAX, MRW_E_INVALID_FILE, err);
    if (!json && err->code == MRW_E_INVALID_FILE)
        hint(err, "the file must be JSON in UTF-8; comments and trailing commas are allowed");
    return json;
}

int workspace_file_parse(struct workspace_file *file, const char *bytes, size_t length,
                         const char *primary, struct error *err)
{
    ENSURE_ERROR(err);
    if (length == 0)
        return fail(err, MRW_E_INVALID_FILE, "the file is empty");
    AUTO_JSON cJSON *document = parse_document(bytes, length, err);
    if (!document)
        return -1;

    const cJSON *code_list = json_get(document, CODE_WORKSPACE_FORMAT.list_key);
    const cJSON *dsh_list = json_get(document, DSH_WORKSPACE_FORMAT.list_key);
    if (json_get(document, "unit") && !code_list && !dsh_list)
        return parse_registry(file, document, primary, err);
    if (cJSON_IsArray(code_list) && !dsh_list)
        return parse_entries(file, &CODE_WORKSPACE_FORMAT, code_list, err);
    if (!cJSON_IsArray(dsh_list) || code_list) {
        fail(err, MRW_E_INVALID_FILE, "expected one array, named \"folders\" or \"roots\"");
        return hint(err, "mrw reads *.code-workspace, *.dsh-workspace.json and the DSH plugin's "
                         "multi_root_workspace.json");
    }
    if (check_version(document, err) < 0)
        return -1;
    return parse_entries(file, &DSH_WORKSPACE_FORMAT, dsh_list, err);
}

int workspace_file_load(struct workspace_file *file, const char *path, const char *primary,
                        struct error *err)
{
    char absolute[PATH_MAX], directory[PATH_MAX];
    if (path_join(absolute, primary, path) < 0 || path_resolve(directory, absolute, false) < 0)
        return fail_errno(err, "cannot resolve %s", path);
    path_strip_name(directory);
    if (!(file->directory = arena_copy(&file->arena, directory)))
        return fail_memory(err);

    if (read_file_at(AT_FDCWD, absolute, WORKSPACE_FILE_SIZE_MAX, &file->content) == 0)
        return 0;
    if (errno == EINVAL)
        return fail(err, MRW_E_NOT_A_FILE, "%s is not a regular file", path);
    if (errno == EFBIG)
        return fail(err, MRW_E_TOO_LARGE,
                    "%s is larger than 512 KiB, the limit for a workspace file", path);
    return fail_errno(err, "cannot read %s", path);
}

int workspace_file_read(struct workspace_file *file, const char *path, const char *primary,
                        struct error *err)
{
    if (workspace_file_load(file, path, primary, err) < 0)
        return -1;
    struct error cause;
    if (workspace_file_parse(file, file->content.data, file->content.length, primary, &cause) == 0)
        return 0;
    fail(err, cause.code, "cannot import %s: %s", path, cause.message);
    return hint(err, "%s", cause.hint);
}

void workspace_file_clear(struct workspace_file *file)
{
    arena_clear(&file->arena);
    buffer_clear(&file->content);
    *file = (struct workspace_file){};
}

int entry_path_normalize(char out[PATH_MAX], const char *directory, const char *path)
{
    return path_join(out, directory, path) < 0 ? -1 : path_normalize(out, out);
}

int entry_path_resolve(char normalized[PATH_MAX], const char *directory, const char *path,
                       struct path_info *path_info, struct error *err)
{
    ENSURE_ERROR(err);
    if (entry_path_normalize(normalized, directory, path) < 0)
        return fail(err, MRW_E_UNSUPPORTED_PATH, "the path is too long");
    if (path_info_read_directory(normalized, path_info, err) == 0)
        return 0;
    if (err->code != MRW_E_MISSING && err->code != MRW_E_UNSUPPORTED_PATH)
        return -1;

    char converted[PATH_MAX];
    if (path[0] != '/' && strchr(path, '\\') && path_copy(converted, path) == 0) {
        for (char *backslash = converted; (backslash = strchr(backslash, '\\'));)
            *backslash = '/';
        return entry_path_resolve(normalized, directory, converted, path_info, err);
    }
    /* 0xcc starts U+0300 to U+033F, combining accents that macOS may use in file names. */
    if (err->code == MRW_E_MISSING && strchr(path, '\xcc'))
        fail(err, MRW_E_MISSING, "%s; the path has decomposed (NFD) accents, so retype them",
             err->message);
    return -1;
}

bool is_fatal_entry_error(const struct error *err)
{
    return err->code == MRW_E_NO_MEMORY || err->code == MRW_E_UNRESPONSIVE;
}
