/* Fuzzes the import parser for all three workspace file formats. */
#include "context/workspace_file/workspace_file.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    AUTO_WORKSPACE_FILE struct workspace_file file = {};
    if (workspace_file_parse(&file, (const char *)data, size, "/w/app", &err) < 0)
        return require_valid_error(&err);

    REQUIRE(file.format && file.count <= WORKSPACE_FILE_ENTRIES_MAX);
    for (size_t i = 0; i < file.count; i++) {
        const mrw_import_entry *entry = &file.entries[i];
        REQUIRE(entry->written && entry->access <= MRW_ACCESS_READ_WRITE);
        REQUIRE(entry->skipped ? entry->reason != nullptr : entry->path && *entry->path);
    }
    return 0;
}
