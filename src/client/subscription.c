#include "client/subscription.h"

#include <string.h>

#include "client/client.h"
#include "client/client_internal.h"

constexpr int RESUBSCRIBE_DELAY_MS = 1000;
constexpr int ALL_CHANGES = MRW_CHANGED_GRANTS | MRW_CHANGED_DISPLAY;

/* Replaces the socket and set inherited from a parent, to not consume its notifications. */
static int ensure_own_poll_set(struct client *client, struct error *err)
{
    if (client->poll_set_owner == getpid())
        return 0;
    channel_close(&client->changes);
    if (poll_set_open(&client->poll_set) < 0)
        return fail_errno(err, "cannot create the descriptor for change notifications");
    client->poll_set_owner = getpid();
    return 0;
}

static int send_subscribe_request(struct client *client, const char *primary, struct error *err)
{
    AUTO_CHANNEL struct channel channel = CHANNEL_CLOSED;
    AUTO_JSON cJSON *params = cJSON_CreateObject();

    if (!json_put_string(params, "primary", primary))
        return fail_memory(err);
    AUTO_JSON cJSON *result = client_open_channel(client, "subscribe", params, &channel, err);
    if (!result)
        return -1;
    if (poll_set_add(&client->poll_set, channel.fd) < 0)
        return fail_errno(err, "cannot poll the daemon's socket");

    /* Notifications that are already buffered do not make the socket readable. */
    poll_set_arm_timer(&client->poll_set, channel.consumed < channel.input.length);
    client->changes = channel;
    channel = CHANNEL_CLOSED;
    return 0;
}

int client_get_changes_fd(struct client *client, const char *primary, struct error *err)
{
    bool subscribed_before = client->poll_set.fd >= 0;

    if (ensure_own_poll_set(client, err) < 0)
        return -1;
    if (client->changes.fd >= 0)
        return client->poll_set.fd;
    /* Changes may have been missed, so client_read_changes() must subscribe and report that. */
    if (subscribed_before) {
        poll_set_arm_timer(&client->poll_set, 1);
    } else if (send_subscribe_request(client, primary, err) < 0) {
        poll_set_close(&client->poll_set);
        client->poll_set_owner = 0;
        return -1;
    }
    return client->poll_set.fd;
}

/* Returns the MRW_CHANGED_ bits of all pending notifications, or -1 if the subscription ended. */
static int read_notifications(struct channel *channel)
{
    for (int changed = 0;;) {
        AUTO_JSON cJSON *message = nullptr;
        int received = channel_receive(channel, DEADLINE_NOW, &message, nullptr);
        if (received <= 0)
            return received < 0 ? -1 : changed;

        const cJSON *params = json_get(message, "params");
        if (strcmp(json_get_string_or_empty(message, "method"), "changed") == 0)
            changed |= json_is_true(params, "grants") ? MRW_CHANGED_GRANTS : MRW_CHANGED_DISPLAY;
    }
}

int client_read_changes(struct client *client, const char *primary, struct error *err)
{
    if (client->poll_set.fd < 0)
        return client_get_changes_fd(client, primary, err) < 0 ? -1 : 0;
    if (ensure_own_poll_set(client, err) < 0)
        return -1;

    if (client->changes.fd >= 0) {
        poll_set_arm_timer(&client->poll_set, 0);
        int changed = read_notifications(&client->changes);
        if (changed >= 0)
            return changed;
        poll_set_remove(&client->poll_set, client->changes.fd);
        channel_close(&client->changes);
    }
    if (send_subscribe_request(client, primary, err) == 0)
        return ALL_CHANGES;
    poll_set_arm_timer(&client->poll_set, RESUBSCRIBE_DELAY_MS);
    return -1;
}
