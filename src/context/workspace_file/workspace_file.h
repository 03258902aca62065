/* Loads a file that lists a workspace's roots, and maps its entries to directories, for both import
 * and export. The formats are VS Code's, mrw's own, and the registry of the earlier DSH plugin. */
#pragma once

#include <mrw/context.h>

#include "base/string_buffer.h"
#include "config/path_info.h"
#include "config/record_status.h"

constexpr int WORKSPACE_FILE_SIZE_MAX = 512 * 1024;
constexpr int WORKSPACE_FILE_ENTRIES_MAX = 512;

/* A format that mrw can both read and write. */
struct workspace_format {
    const char *name, *pattern; /* `pattern` is a glob for the file name */
    const char *list_key, *alias_key, *access_key;
    const char *empty_text, *indent; /* for a new file */
    bool lists_primary;
};

extern const struct workspace_format DSH_WORKSPACE_FORMAT, CODE_WORKSPACE_FORMAT;

/* Empty when zero-initialized. */
struct workspace_file {
    struct arena arena;
    const char *directory; /* canonical; the base of relative entry paths */
    struct string_buffer content;
    const char *format; /* the format's name, detected from the content */
    mrw_import_entry *entries;
    size_t count;
};

#define AUTO_WORKSPACE_FILE CLEANUP(workspace_file_clear)

/* Sets `directory`, then `content`. A relative `path` starts at `primary`. */
int workspace_file_load(struct workspace_file *file, const char *path, const char *primary,
                        struct error *err);
/* Sets `format` and `entries`. `primary` selects the workspace in a registry. */
int workspace_file_parse(struct workspace_file *file, const char *bytes, size_t length,
                         const char *primary, struct error *err);
/* Loads and parses a file for import. */
int workspace_file_read(struct workspace_file *file, const char *path, const char *primary,
                        struct error *err);
void workspace_file_clear(struct workspace_file *file);

/* Joins `directory` and an entry's `path`, and removes ".." lexically, as editors do. */
int entry_path_normalize(char out[PATH_MAX], const char *directory, const char *path);
/* Reads the directory at the normalized `path`. If it is missing, retries with backslashes as
 * separators. `normalized` receives the last path that was tried, also if reading fails. */
int entry_path_resolve(char normalized[PATH_MAX], const char *directory, const char *path,
                       struct path_info *path_info, struct error *err);
/* Whether `err` aborts an import or export, as opposed to invalidating one entry. */
bool is_fatal_entry_error(const struct error *err);
