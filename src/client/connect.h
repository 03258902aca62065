/* Connects to the daemon, retrying while it is busy. */
#pragma once

#include "client/channel.h"

/* Connects `channel` to a daemon of the same user, and starts one if none is running. */
int client_connect(struct client *client, struct channel *channel, struct error *err);
/* Sets `err` for a daemon that did not respond in time, and returns -1. `channel` may be closed. */
int client_fail_timeout(const struct client *client, const struct channel *channel,
                        struct error *err);
