/* Notifies clients of changes: those that cache a workspace's records, and those with listeners.
 * Call these functions on the event loop. */
#pragma once

#include "daemon/server/connection.h"
#include "daemon/store/cache.h"

/* Records that `connection` has received the records of `key`, and needs their invalidation. */
void events_track_client_cache(struct connection *connection, uint64_t key);
/* Applies a change. After it returns, no client can treat the old records as current. `entry` is
 * nullptr if the new records are unknown. */
void events_publish_change(uint64_t key, struct cache_entry *entry, bool grants_changed);
/* Invalidates every cache after a change of a deny that applies to other workspaces. */
void events_invalidate_foreign_denies(void);

/* A connection's observer of one workspace. It is the first member of the caller's struct. */
struct listener {
    /* Called before the response to the change is sent. `grants_changed` is false if only aliases
     * or the order changed. `config` is nullptr if the new records are unknown. */
    void (*on_change)(struct listener *listener, const struct config *config, bool grants_changed);
    void (*destroy)(void *listener);
    size_t memory_bytes; /* optional estimate of its memory usage */

    /* Set by listener_attach(). */
    struct connection *connection;
    LIST_ENTRY(listener) link;
    uint64_t key;
};

/* Takes ownership of `listener`. Destroys it and fails if `connection` has too many listeners. */
int listener_attach(struct listener *listener, struct connection *connection,
                    const struct config *config, struct error *err);
/* Closes the connection if `params` is nullptr, after a failed allocation, or if its output backlog
 * is too large. Its listeners are then destroyed later. */
void listener_send_notification(struct listener *listener, const char *method, const cJSON *params);
/* Detaches and destroys `listener`. It may be called from `listener->on_change`. */
void listener_remove(struct listener *listener);
