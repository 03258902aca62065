/* Cache invalidation and listeners: see events.h. */
#include "daemon/server/events.h"

#include <string.h>

#include "daemon/server/jsonrpc.h"
#include "daemon/store/foreign_denies.h"

constexpr int LISTENERS_MAX = 256; /* per connection */
constexpr int LISTENER_BYTES = 256;
constexpr int BACKLOG_BYTES_MAX = 2 << 20;

void events_track_client_cache(struct connection *connection, uint64_t key)
{
    if (connection->cached_key_count == 0 || connection->cached_key != key)
        connection->cached_key_count++;
    connection->cached_key = key;
}

/* The notification must be in the client's socket before the response to the change is sent. If the
 * socket is full, the connection is closed, which also invalidates the client's cache. */
static void invalidate_client_cache(struct connection *connection)
{
    connection->cached_key_count = 0;
    buffer_append(&connection->output, JSONRPC_EMPTY_NOTIFICATION("stale"));
    if (!connection_flush(connection))
        connection_close(connection);
}

void events_invalidate_foreign_denies(void)
{
    foreign_denies_invalidate();
    for (auto peer = LIST_FIRST(&connections.list); peer; peer = LIST_NEXT(peer, link))
        if (peer->cached_key_count > 0)
            invalidate_client_cache(peer);
}

void events_publish_change(uint64_t key, struct cache_entry *entry, bool grants_changed)
{
    if (!entry)
        events_invalidate_foreign_denies();
    cache_replace_entry(key, entry);

    for (auto peer = LIST_FIRST(&connections.list); peer; peer = LIST_NEXT(peer, link)) {
        if (peer->cached_key_count > 1 || (peer->cached_key_count == 1 && peer->cached_key == key))
            invalidate_client_cache(peer);
        for (struct listener *listener = LIST_FIRST(&peer->listeners), *next; listener;
             listener = next) {
            next = LIST_NEXT(listener, link);
            if (listener->key == key)
                listener->on_change(listener, entry ? entry->config : nullptr, grants_changed);
        }
    }
}

int listener_attach(struct listener *listener, struct connection *connection,
                    const struct config *config, struct error *err)
{
    if (connection->listener_count >= LISTENERS_MAX) {
        listener->destroy(listener);
        return fail(err, MRW_E_TOO_LARGE, "a connection has at most %d subscriptions and watches",
                    LISTENERS_MAX);
    }

    listener->connection = connection;
    listener->key = store_compute_key(config->primary);
    listener->memory_bytes += LISTENER_BYTES + strlen(config->primary);
    LIST_INSERT_HEAD(&connection->listeners, listener, link);
    connection->listener_count++;
    connection->attached_bytes += listener->memory_bytes;
    return 0;
}

void listener_send_notification(struct listener *listener, const char *method, const cJSON *params)
{
    struct connection *connection = listener->connection;
    if (connection->fd < 0)
        return;
    jsonrpc_append_notification(&connection->output, method, params);
    if (!connection_flush(connection) && connection->output.length > BACKLOG_BYTES_MAX)
        connection_close(connection);
}

void listener_remove(struct listener *listener)
{
    LIST_REMOVE(listener, link);
    listener->connection->listener_count--;
    listener->connection->attached_bytes -= listener->memory_bytes;
    listener->destroy(listener);
}
