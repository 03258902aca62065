/* The table of all methods, and those that control a connection or the daemon. */
#include "daemon/server/method_table.h"

#include <string.h>

#include "base/escape.h"
#include "daemon/methods/commands.h"
#include "daemon/methods/context.h"
#include "daemon/methods/params.h"
#include "daemon/methods/registry.h"
#include "daemon/methods/relocate.h"
#include "daemon/server/enforcement.h"
#include "daemon/server/events.h"
#include "daemon/server/file_watch.h"
#include "daemon/server/server.h"

static int negotiate_protocol(struct connection *connection, const struct config *,
                              const cJSON *params, cJSON *result, struct error *err)
{
    long requested = PROTOCOL_VERSION;

    if (params_read_integer(params, "protocol", &requested, err) < 0 ||
        params_read_bool(params, "canonical", &connection->sends_canonical_paths, err) < 0)
        return -1;
    if (requested < PROTOCOL_VERSION_MIN) {
        fail(err, MRW_E_DAEMON_UNAVAILABLE,
             "the daemon (mrw " MRW_VERSION ") no longer supports the client's protocol %ld",
             requested);
        return hint(err, "restart or upgrade the client program");
    }
    connection->ignores_foreign_denies = requested < PROTOCOL_FOREIGN_DENIES;
    long version = requested < PROTOCOL_VERSION ? requested : PROTOCOL_VERSION;
    return json_put_integer(result, "protocol", version) ? 0 : fail_memory(err);
}

static int get_status(struct connection *, const struct config *, const cJSON *, cJSON *result,
                      struct error *err)
{
    bool ok = json_put_integer(result, "pid", getpid()) &&
              json_put_string(result, "version", MRW_VERSION) &&
              json_put_integer(result, "protocol", PROTOCOL_VERSION) &&
              json_put_string(result, "stateDir", ESCAPED(store_get_user_dirs()->state_dir)) &&
              json_put_integer(result, "connections", (int64_t)connections.open_count);
    return ok ? 0 : fail_memory(err);
}

static int stop_daemon(struct connection *connection, const struct config *, const cJSON *,
                       cJSON *result, struct error *err)
{
    if (!json_put_integer(result, "pid", getpid()))
        return fail_memory(err);
    server_schedule_shutdown(connection);
    return 0;
}

struct change_subscription {
    struct listener listener; /* first, so that the pointers are interconvertible */
    char primary[];
};

static void notify_subscriber(struct listener *listener, const struct config *, bool grants_changed)
{
    AUTO_JSON cJSON *params = cJSON_CreateObject();
    bool ok =
        json_put_string(params, "primary", ((struct change_subscription *)listener)->primary) &&
        json_put_bool(params, "grants", grants_changed);
    listener_send_notification(listener, "changed", ok ? params : nullptr);
}

static int add_subscription(struct connection *connection, const struct config *config,
                            const cJSON *, cJSON *result, struct error *err)
{
    size_t size = strlen(config->primary) + 1;
    AUTO_FREE struct change_subscription *subscription = malloc(sizeof(*subscription) + size);
    if (!subscription || !json_put_string(result, "primary", config->primary))
        return fail_memory(err);

    subscription->listener = (struct listener){.on_change = notify_subscriber, .destroy = free};
    memcpy(subscription->primary, config->primary, size);
    return listener_attach(&TAKE(subscription)->listener, connection, config, err);
}

static const struct method control_methods[] = {
    {"hello", "", METHOD_GLOBAL | METHOD_EXTENSIBLE, .finish = negotiate_protocol},
    {"subscribe", "", .finish = add_subscription},
    {"status", "", METHOD_GLOBAL, .finish = get_status},
    {"stop", "", METHOD_GLOBAL | METHOD_PRIVILEGED, .finish = stop_daemon},
    {},
};

const struct method *method_find(const char *name)
{
    static const struct method *const tables[] = {
        registry_methods, control_methods, context_methods,    file_watch_methods,
        relocate_methods, command_methods, enforcement_methods};

    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct method *method = tables[i]; method->name; method++)
            if (strcmp(method->name, name) == 0)
                return method;
    return nullptr;
}
