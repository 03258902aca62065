/* A subscription to one workspace's changes that persists across daemon restarts and forks. */
#pragma once

#include "client/channel.h"

/* mrw_changes_fd() and mrw_changes_read(). The caller must serialize calls to them. */
int client_get_changes_fd(struct client *client, const char *primary, struct error *err);
int client_read_changes(struct client *client, const char *primary, struct error *err);
