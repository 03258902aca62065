/* Fuzzes the ledger parser. Each directory must be inside its root, and formatting must
 * round-trip. */
#include "context/instructions/ledger.h"
#include "base/path.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    AUTO_LEDGER struct ledger ledger = {0}, reparsed = {};
    if (ledger_parse(&ledger, (const char *)data, size, &err) < 0)
        return require_valid_error(&err);
    for (const struct ledger_root *root = ledger.roots;
         root && root < ledger.roots + ledger.root_count; root++)
        for (size_t i = 0; i < root->directory_count; i++)
            REQUIRE(path_is_normalized(root->directories[i].path) &&
                    path_is_within(root->directories[i].path, root->path));

    AUTO_BUFFER struct string_buffer first = {0}, second = {};
    if (ledger_format(&ledger, &first, &err) < 0)
        return require_valid_error(&err);
    REQUIRE(ledger_parse(&reparsed, first.data, first.length, &err) == 0);
    REQUIRE(ledger_format(&reparsed, &second, &err) == 0 && strcmp(first.data, second.data) == 0);
    return 0;
}
