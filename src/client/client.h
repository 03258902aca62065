/* A client of the daemon. It connects on first use, starts the daemon if none is running, and
 * reconnects after a restart or a fork. Threads may call the daemon concurrently, since each call
 * has its own connection. */
#pragma once

#include "client/channel.h"
#include "config/config.h"

/* Does not connect yet. `options` may be NULL. */
[[nodiscard]] struct client *client_new(const mrw_options *options, struct error *err);
void client_free(struct client *client);
DEFINE_CLEANUP(struct client *, client_free)
#define AUTO_CLIENT CLEANUP(client_freep)
/* Makes later calls fail with MRW_E_MISSING instead of starting a daemon. */
void client_disable_autostart(struct client *client);

/* Calls `method` and returns its result. `params` is borrowed and may be NULL. */
cJSON *client_call(struct client *client, const char *method, const cJSON *params,
                   struct error *err);
/* The same, but leaves the connection open in `channel` to receive notifications. The caller
 * closes `channel`, also after a failure. */
cJSON *client_open_channel(struct client *client, const char *method, const cJSON *params,
                           struct channel *channel, struct error *err);
/* Returns the config of the first registered primary in `search` (NULL-terminated, or NULL), else
 * that of `primary`. The paths must be canonical. `channel` is as for client_open_channel(). */
struct config *client_request_config(struct client *client, const char *primary,
                                     char *const search[], struct channel *channel,
                                     struct error *err);

/* The caller must serialize calls to the following functions. */

/* Takes ownership of the `channel` that client_request_config() opened. Does not block. */
void client_track_config(struct client *client, struct channel *channel);
/* client_request_config() followed by client_track_config(). */
struct config *client_fetch_config(struct client *client, const char *primary, char *const search[],
                                   struct error *err);
/* Returns a descriptor that is readable once the tracked config is stale, or -1. */
int client_get_config_fd(const struct client *client);
/* Whether the tracked config is still current. Makes one non-blocking system call. */
bool client_is_config_current(struct client *client);
/* Returns a non-blocking socket, 3 or higher, that becomes readable once the tracked config is
 * stale. Returns -1 if there is none. */
[[nodiscard]] int client_dup_config_fd(struct client *client);
