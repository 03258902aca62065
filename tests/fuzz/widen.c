/* Fuzzes the parser of a host's sandbox argv. The input has one argument per line. */
#include "fuzz/fuzz.h"
#include "sandbox/widen/argv_parser.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Each argument is allocated separately, so that AddressSanitizer detects an overread. */
    AUTO_FREE char *lines = strndup((const char *)data, size);
    AUTO_FREE char **argv = calloc(size + 2, sizeof(*argv));
    REQUIRE(lines && argv);
    size_t count = 0;
    for (char *rest = lines; rest && *rest; count++)
        REQUIRE((argv[count] = strdup(strsep(&rest, "\n"))));

    struct error err;
    AUTO_HOST_COMMAND struct host_command host = {};
    if (host_command_parse(argv, &host, &err) < 0) {
        REQUIRE(err.code == MRW_E_DIALECT_UNRECOGNIZED);
        require_valid_error(&err);
    } else {
        REQUIRE(0 < host.options && host.options < host.separator && host.separator + 1 < count);
        REQUIRE(strcmp(argv[host.separator], "--") == 0);
        REQUIRE(host.mode != MRW_MODE_DANGER_FULL_ACCESS && host.temp_count <= HOST_TEMPS_MAX);
        REQUIRE(host.workspace || host.mode == MRW_MODE_READ_ONLY);
        size_t end =
            host.dialect == DIALECT_SEATBELT ? strlen(argv[host.options + 1]) : host.separator;
        for (size_t i = 0; i < host.temp_count; i++)
            REQUIRE(host.temps[i].start + host.temps[i].length <= end);
    }
    while (count > 0)
        free(argv[--count]);
    return 0;
}
