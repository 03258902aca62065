/* Locates the mrw executable, and starts a daemon with it. */
#pragma once

#include "client/channel.h"

/* Returns the absolute path of the mrw installed with this code. Never searches $PATH. */
const char *client_get_executable(struct client *client, struct error *err);
/* Starts a daemon and waits until it listens. The launcher has its own definition. */
int client_start_daemon(struct client *client, struct error *err);
