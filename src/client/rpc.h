/* One JSON-RPC call: the handshake, the proof of write, replacement of an outdated daemon, and
 * retries. It needs no cJSON, so the launcher can link it. */
#pragma once

#include "client/channel.h"

/* Converts the text of a result, which it may overwrite. Returns NULL with `err` set on failure. */
typedef void *rpc_decoder(char *json, struct error *err);

/* Opens `channel`, sends the line `request` and returns the decoded result. */
void *rpc_call(struct client *client, const struct string_buffer *request, rpc_decoder *decode,
               struct channel *channel, struct error *err);
/* Waits until the daemon has exited, after its response to `stop` on `channel`. */
int client_wait_for_exit(struct channel *channel, struct error *err);
