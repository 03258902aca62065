/* The JSON-RPC envelope: see jsonrpc.h. */
#include "daemon/server/jsonrpc.h"

#include <string.h>

#include "protocol/protocol.h"
#include "protocol/record_json.h"

const cJSON JSONRPC_NULL_ID = {.type = cJSON_NULL};

static int reject_request(const char *reason, struct error *err)
{
    fail(err, MRW_E_USAGE, "%s", reason);
    hint(err,
         "send one object per line, such as {\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"status\"}");
    return JSONRPC_INVALID_REQUEST;
}

int jsonrpc_parse_request(const char *line, size_t length, struct jsonrpc_request *message,
                          struct error *err)
{
    ENSURE_ERROR(err);
    cJSON *json = json_parse_bounded(line, length, REQUEST_VALUES_MAX, MRW_E_USAGE, err);
    const cJSON *id = json_get(json, "id");
    const cJSON *params = json_get(json, "params");
    const char *version = json_get_string(json, "jsonrpc");

    *message = (struct jsonrpc_request){.json = json, .id = &JSONRPC_NULL_ID};
    if (!json)
        return err->code == MRW_E_USAGE ? JSONRPC_PARSE_ERROR : JSONRPC_SERVER_ERROR;
    if (!cJSON_IsObject(json))
        return reject_request("a request is one JSON object; batches are not supported", err);
    if (id && !cJSON_IsNumber(id) && !cJSON_IsString(id) && !cJSON_IsNull(id))
        return reject_request("\"id\" is neither a number nor a string", err);
    if (id)
        message->id = id;

    message->method = json_get_string(json, "method");
    if (!version || strcmp(version, "2.0") != 0)
        return reject_request("\"jsonrpc\" is not \"2.0\"", err);
    if (!message->method)
        return reject_request("\"method\" is not a string", err);
    if (params && !cJSON_IsObject(params) && !cJSON_IsNull(params))
        return reject_request("\"params\" is not an object", err);
    message->id = id;
    message->params = cJSON_IsObject(params) ? params : nullptr;
    return 0;
}

/* cJSON would round a large number, print a power of ten with an exponent, and use a third of the
 * time of a `records` request. */
static void append_id(struct string_buffer *out, const cJSON *id)
{
    char digits[24], *end = digits + sizeof(digits), *start = end;
    int64_t number;

    if (!json_get_integer(id, &number)) {
        buffer_append_json(out, id);
        return;
    }
    for (int64_t rest = llabs(number); rest > 0 || start == end; rest /= 10)
        *--start = (char)('0' + rest % 10);
    if (number < 0)
        *--start = '-';
    buffer_append_n(out, start, end - start);
}

static void begin_response(struct string_buffer *out, const cJSON *id, const char *member)
{
    buffer_append(out, "{\"jsonrpc\":\"2.0\",\"id\":");
    append_id(out, id);
    buffer_append(out, member);
}

void jsonrpc_append_result(struct string_buffer *out, const cJSON *id, const cJSON *result)
{
    if (!id)
        return;
    begin_response(out, id, ",\"result\":");
    buffer_append_json(out, result);
    buffer_append(out, "}\n");
}

void jsonrpc_append_raw_result(struct string_buffer *out, const cJSON *id, const char *result,
                               size_t length)
{
    if (!id)
        return;
    begin_response(out, id, ",\"result\":");
    buffer_append_n(out, result, length);
    buffer_append(out, "}\n");
}

void jsonrpc_append_error(struct string_buffer *out, const cJSON *id, int code,
                          const struct error *err, const char *challenge)
{
    if (!id)
        return;
    if (code == 0)
        code = err->code == MRW_E_USAGE ? JSONRPC_INVALID_PARAMS : JSONRPC_SERVER_ERROR;

    AUTO_JSON cJSON *error = cJSON_CreateObject();
    bool ok = json_put_integer(error, "code", code) &&
              json_put_string(error, "message", err->message) &&
              json_put(error, "data", error_to_json(err)) &&
              (!challenge || json_put_string(json_get(error, "data"), "challenge", challenge));
    begin_response(out, id, ",\"error\":");
    buffer_append_json(out, ok ? error : nullptr);
    buffer_append(out, "}\n");
}

void jsonrpc_append_notification(struct string_buffer *out, const char *method, const cJSON *params)
{
    buffer_printf(out, "{\"jsonrpc\":\"2.0\",\"method\":\"%s\",\"params\":", method);
    buffer_append_json(out, params);
    buffer_append(out, "}\n");
}
