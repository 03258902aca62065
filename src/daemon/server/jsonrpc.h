/* Parses JSON-RPC 2.0 requests, and serializes responses and notifications. Stateless. */
#pragma once

#include "json/json.h"

#define JSONRPC_EMPTY_NOTIFICATION(method) \
    "{\"jsonrpc\":\"2.0\",\"method\":\"" method "\",\"params\":{}}\n"

enum jsonrpc_code {
    JSONRPC_PARSE_ERROR = -32700,
    JSONRPC_INVALID_REQUEST = -32600,
    JSONRPC_METHOD_NOT_FOUND = -32601,
    JSONRPC_INVALID_PARAMS = -32602,
    JSONRPC_SERVER_ERROR = -32000, /* any other error */
};

struct jsonrpc_request {
    cJSON *json;     /* owns the other fields; the caller deletes it, also after a failure */
    const cJSON *id; /* nullptr in a notification, which has no response */
    const char *method;
    const cJSON *params; /* an object, or nullptr */
};

/* The id of the response if that of the request is unknown. */
extern const cJSON JSONRPC_NULL_ID;

/* Returns 0, or the code for an error response to `message->id`. */
int jsonrpc_parse_request(const char *line, size_t length, struct jsonrpc_request *message,
                          struct error *err);

/* Each of these appends one line to `out`, or nothing if `id` is nullptr. */
void jsonrpc_append_result(struct string_buffer *out, const cJSON *id, const cJSON *result);
void jsonrpc_append_raw_result(struct string_buffer *out, const cJSON *id, const char *result,
                               size_t length);
/* If `code` is 0, it is derived from `err`. `challenge` may be nullptr. */
void jsonrpc_append_error(struct string_buffer *out, const cJSON *id, int code,
                          const struct error *err, const char *challenge);
/* `method` is not escaped. */
void jsonrpc_append_notification(struct string_buffer *out, const char *method,
                                 const cJSON *params);
