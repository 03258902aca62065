/* Fuzzes the parser of stored workspace files. Serializing and reparsing must preserve the
 * records. */
#include "daemon/store/file_format.h"
#include "fuzz/fuzz.h"
#include "protocol/record_json.h"

static struct config *decode_stored_config(const cJSON *document)
{
    struct config *config =
        store_file_decode(document, json_get_string(document, "primary"),
                          &(struct user_dirs){.home = "/h", .state_dir = "/h/state"});
    REQUIRE(config);
    return config;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    AUTO_JSON cJSON *document = store_file_parse((const char *)data, size, &err);
    if (!document)
        return require_valid_error(&err);
    AUTO_CONFIG struct config *config = decode_stored_config(document);

    AUTO_CONFIG struct config *received = round_trip_config(config);
    require_equal_configs(config, received);

    AUTO_BUFFER struct string_buffer bytes = {};
    if (store_file_serialize(config, document, &bytes, &err) < 0)
        return require_valid_error(&err);
    if (bytes.length == 0) {
        REQUIRE(config_is_empty(config));
        return 0;
    }
    AUTO_JSON cJSON *rewritten = store_file_parse(bytes.data, bytes.length, &err);
    REQUIRE(rewritten);
    AUTO_CONFIG struct config *reparsed = decode_stored_config(rewritten);
    require_equal_configs(config, reparsed);
    return 0;
}
