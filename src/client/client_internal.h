/* The fields of a client, private to this directory. */
#pragma once

#include <limits.h>

#include "client/channel.h"
#include "client/poll_set.h"

constexpr int DEFAULT_TIMEOUT_MS = 5000;
constexpr int RETRY_DELAY_MS = 2;

struct client {
    char state_dir[PATH_MAX];
    _Atomic(char *) executable; /* NULL until it is specified or first needed */
    int timeout_ms;             /* for connecting, sending and the handshake */
    bool autostart_disabled;

    /* The only persistent connections. Every other call opens its own, so a fork or a restart
     * cannot invalidate it, and no connection stays open after a proof of write. */
    struct channel records; /* not read after the response: any input means "stale" */
    struct channel changes;

    struct poll_set poll_set; /* contains `changes`; the host polls it */
    pid_t poll_set_owner;
};
