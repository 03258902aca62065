/* Fuzzes the daemon's request parser and the client's response decoder. */
#include "base/string_list.h"
#include "config/update.h"
#include "config/validate.h"
#include "daemon/server/jsonrpc.h"
#include "daemon/server/method_table.h"
#include "daemon/sha256.h"
#include "fuzz/fuzz.h"
#include "policy/policy.h"
#include "protocol/config_codec.h"
#include "protocol/record_json.h"

/* These would read any file that the input names, or need the running daemon. */
static const char *const EXCLUDED_METHODS[] = {"import.preview", "export", "files.watch",
                                               "workspaces"};

static void require_valid_config(const struct config *edited)
{
    AUTO_CONFIG struct config *received = round_trip_config(edited);
    for (int kind = 0; kind < KIND_COUNT; kind++)
        for (size_t i = 0; i < received->lists[kind].count; i++)
            received->lists[kind].items[i].error_is_computed =
                edited->lists[kind].items[i].error_is_computed;
    config_validate(received);
    require_equal_configs(edited, received);
}

/* Decodes `length` arbitrary bytes. A decoded config must survive a round trip unchanged. */
static void decode_records(const char *bytes, size_t length)
{
    struct error err;
    AUTO_FREE char *json = strndup(bytes, length);
    AUTO_CONFIG struct config *config = config_decode(json, &err);
    if (!config) {
        require_valid_error(&err);
        return;
    }
    AUTO_CONFIG struct config *received = round_trip_config(config);
    AUTO_JSON cJSON *expected = config_encode(config), *actual = config_encode(received);
    REQUIRE(cJSON_Compare(expected, actual, true));
    AUTO_POLICY struct policy *policy = policy_new(config, nullptr, &err);
    REQUIRE(policy);
}

static cJSON *call_method(const struct jsonrpc_request *message, struct error *err)
{
    const struct method *method = method_find(message->method);
    if (!method || !(method->edit || method->run) ||
        find_name_index(EXCLUDED_METHODS, COUNT_OF(EXCLUDED_METHODS), method->name) >= 0) {
        fail(err, MRW_E_USAGE, "no method %s", message->method);
        return nullptr;
    }
    AUTO_CONFIG struct config *config = create_sample_config();
    if (!method->edit)
        return method->run(config, message->params, err);
    cJSON *result = method->edit(config, message->params, err);
    if (result)
        require_valid_config(config);
    return result;
}

static void decode_response(const cJSON *response)
{
    struct error err;
    if (json_get(response, "error")) {
        error_from_json(json_get(response, "error"), &err);
        REQUIRE(err.code != MRW_OK);
    }
    if (!json_get(response, "result"))
        return;
    AUTO_FREE char *json = cJSON_PrintUnformatted(json_get(response, "result"));
    decode_records(json, strlen(json));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    static bool loaded;
    REQUIRE(loaded || sha256_load(&err) == 0);
    loaded = true;
    struct jsonrpc_request message = {};
    AUTO_BUFFER struct string_buffer response = {};
    int code = jsonrpc_parse_request((const char *)data, size, &message, &err);
    AUTO_JSON cJSON *request_json = message.json;
    AUTO_JSON cJSON *result = code ? nullptr : call_method(&message, &err);
    if (result) {
        jsonrpc_append_result(&response, message.id, result);
    } else {
        require_valid_error(&err);
        jsonrpc_append_error(&response, message.id, code, &err, nullptr);
    }

    /* A response is one line of JSON. */
    if (response.length) {
        AUTO_JSON cJSON *parsed = json_parse(response.data, response.length, MRW_E_USAGE, &err);
        REQUIRE(parsed && strchr(response.data, '\n') == response.data + response.length - 1);
    }
    decode_response(request_json);
    decode_records((const char *)data, size);
    return 0;
}
