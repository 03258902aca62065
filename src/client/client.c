#include "client/client.h"

#include <string.h>
#include <sys/socket.h>

#include "base/utf8.h"
#include "client/client_internal.h"
#include "client/rpc.h"
#include "protocol/config_codec.h"
#include "protocol/protocol.h"

struct client *client_new(const mrw_options *options, struct error *err)
{
    const char *executable = options ? options->executable : nullptr;
    long timeout_ms = strtol(getenv("MRW_TIMEOUT_MS") ?: "0", nullptr, 10);

    AUTO_CLIENT struct client *client = malloc(sizeof(*client));
    if (client)
        *client = (struct client){
            .executable = executable ? strdup(executable) : nullptr,
            .timeout_ms = timeout_ms > 0 && timeout_ms <= INT_MAX ? timeout_ms : DEFAULT_TIMEOUT_MS,
            .records = CHANNEL_CLOSED,
            .changes = CHANNEL_CLOSED,
            .poll_set = POLL_SET_CLOSED,
        };
    if (!client || (executable && !client->executable))
        return fail_memory_null(err);
    if (state_dir_locate(client->state_dir, options ? options->state_dir : nullptr, err) < 0)
        return nullptr;
    return TAKE(client);
}

void client_free(struct client *client)
{
    if (!client)
        return;
    channel_close(&client->records);
    channel_close(&client->changes);
    poll_set_close(&client->poll_set);
    free(client->executable);
    free(client);
}

void client_disable_autostart(struct client *client)
{
    client->autostart_disabled = true;
}

/* Terminates and validates `request`. `label` names it in the error for invalid UTF-8. */
static int finish_request(struct string_buffer *request, const char *label, struct error *err)
{
    buffer_append(request, "}\n");
    if (request->failed)
        return fail_memory(err);
    if (request->length > REQUEST_BYTES_MAX)
        return fail(err, MRW_E_TOO_LARGE, "a request to the daemon is at most 1 MiB");
    if (utf8_is_valid(request->data, request->length))
        return 0;
    fail(err, MRW_E_UNSUPPORTED_PATH, "\"%s\" is not valid UTF-8", label);
    return hint(err,
                "mrw requires UTF-8 paths and names; rename the file, or specify another name");
}

static void *decode_json(char *json, struct error *err)
{
    return channel_parse_message(json, strlen(json), err);
}

cJSON *client_open_channel(struct client *client, const char *method, const cJSON *params,
                           struct channel *channel, struct error *err)
{
    AUTO_BUFFER struct string_buffer request = {};

    buffer_append(&request, MESSAGE_START(1) "\"method\":");
    buffer_append_json_string(&request, method);
    if (params) {
        buffer_append(&request, ",\"params\":");
        buffer_append_json(&request, params);
    }
    if (finish_request(&request, json_find_invalid_utf8(params) ?: method, err) < 0)
        return nullptr;
    return rpc_call(client, &request, decode_json, channel, err);
}

cJSON *client_call(struct client *client, const char *method, const cJSON *params,
                   struct error *err)
{
    AUTO_CHANNEL struct channel channel = CHANNEL_CLOSED;
    return client_open_channel(client, method, params, &channel, err);
}

static void *decode_config(char *json, struct error *err)
{
    return config_decode(json, err);
}

struct config *client_request_config(struct client *client, const char *primary,
                                     char *const search[], struct channel *channel,
                                     struct error *err)
{
    AUTO_BUFFER struct string_buffer request = {};

    buffer_append(&request, MESSAGE_START(1) "\"method\":\"records\",\"params\":");
    records_format_params(&request, primary, search);
    if (finish_request(&request, primary, err) < 0)
        return nullptr;
    AUTO_CONFIG struct config *config = rpc_call(client, &request, decode_config, channel, err);
    if (!config || strcmp(config->primary, primary) == 0)
        return TAKE(config);
    for (; search && *search; search++)
        if (strcmp(config->primary, *search) == 0)
            return TAKE(config);
    return fail_null(err, MRW_E_DAEMON_UNAVAILABLE,
                     "expected the records of %s from the daemon, got those of %s", primary,
                     config->primary);
}

void client_track_config(struct client *client, struct channel *channel)
{
    channel_close(&client->records);
    /* Input after the response means that the config is already stale. */
    if (channel->consumed == channel->input.length)
        client->records.fd = take_fd(&channel->fd);
}

struct config *client_fetch_config(struct client *client, const char *primary, char *const search[],
                                   struct error *err)
{
    AUTO_CHANNEL struct channel channel = CHANNEL_CLOSED;

    struct config *config = client_request_config(client, primary, search, &channel, err);
    if (config)
        client_track_config(client, &channel);
    return config;
}

int client_get_config_fd(const struct client *client)
{
    return client->records.fd;
}

bool client_is_config_current(struct client *client)
{
    /* MSG_PEEK consumes nothing, so processes that share the socket after a fork all see it. */
    return client->records.fd >= 0 && recv(client->records.fd, &(char){}, 1, MSG_PEEK) < 0 &&
           errno == EAGAIN;
}

int client_dup_config_fd(struct client *client)
{
    return fcntl(client->records.fd, F_DUPFD_CLOEXEC, 3);
}
