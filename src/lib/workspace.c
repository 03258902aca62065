/* The workspace handle: a client, the most recently fetched config, and its policies. Daemon calls
 * and file operations run outside `cache_lock`, so neither delays a cache hit. */
#include "lib/workspace.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/open_nofollow.h"
#include "client/autostart.h"
#include "client/subscription.h"
#include "config/marker.h"
#include "config/path_info.h"
#include "config/path_rules.h"
#include "lib/error.h"
#include "lib/moved_primary.h"

constexpr int POLICIES_MAX = 64;

struct config_snapshot {
    atomic_uint ref_count;
    struct config *config;
    struct policy_ref policies[POLICIES_MAX];
    size_t policy_count;
};

struct mrw_workspace {
    pthread_mutex_t cache_lock;   /* guards `current` and the config tracking of `client` */
    pthread_mutex_t changes_lock; /* guards the subscription of `client` */
    struct client *client;
    char *primary;
    struct config_snapshot *current; /* NULL once it is known to be stale */
};

static pthread_mutex_t *lock_mutex(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static void unlock_mutex(pthread_mutex_t *const *mutex)
{
    pthread_mutex_unlock(*mutex);
}

#define HOLD_LOCK(mutex) \
    __attribute__((unused)) CLEANUP(unlock_mutex) pthread_mutex_t *const locked = lock_mutex(mutex)

static void free_policy_entry(const struct policy_ref *entry)
{
    spawn_cache_free(entry->spawn_cache);
    policy_free((struct policy *)entry->policy);
}

static void snapshot_release(struct config_snapshot *snapshot)
{
    if (!snapshot || atomic_fetch_sub(&snapshot->ref_count, 1) > 1)
        return;
    for (size_t i = 0; i < snapshot->policy_count; i++)
        free_policy_entry(&snapshot->policies[i]);
    config_free(snapshot->config);
    free(snapshot);
}

/* Creates the policy on a cache miss. Requires `cache_lock`. */
static int acquire_policy_ref(struct config_snapshot *snapshot, const mrw_caller *caller,
                              struct policy_ref *ref, struct error *err)
{
    for (size_t i = 0; i < snapshot->policy_count; i++) {
        const struct policy *policy = snapshot->policies[i].policy;
        if (policy->mode == caller->mode &&
            (caller->tool && policy->tool ? strcmp(caller->tool, policy->tool) == 0
                                          : caller->tool == policy->tool)) {
            *ref = snapshot->policies[i];
            atomic_fetch_add(&snapshot->ref_count, 1);
            return 0;
        }
    }

    AUTO_POLICY struct policy *policy = policy_new(snapshot->config, caller, err);
    struct spawn_cache *spawn_cache = policy ? spawn_cache_new() : nullptr;
    if (!spawn_cache)
        return policy ? fail_memory(err) : -1;
    bool is_full = snapshot->policy_count == POLICIES_MAX;
    *ref = (struct policy_ref){snapshot->config, TAKE(policy), spawn_cache, snapshot, is_full};
    if (!is_full)
        snapshot->policies[snapshot->policy_count++] = *ref;
    atomic_fetch_add(&snapshot->ref_count, 1);
    return 0;
}

/* Takes ownership of `snapshot` and of `channel`, on which the daemon invalidates it. If it
 * replaces another thread's newer snapshot, `channel` is already readable, so the next call fetches
 * again. */
static void install_snapshot(mrw_workspace *workspace, struct config_snapshot *snapshot,
                             struct channel *channel)
{
    snapshot_release(workspace->current);
    workspace->current = snapshot;
    client_track_config(workspace->client, channel);
}

/* Fetches and installs the config. Then sets `ref`, unless it is NULL. */
static int refresh_snapshot(mrw_workspace *workspace, const char *primary, char *const search[],
                            const mrw_caller *caller, struct policy_ref *ref, struct error *err)
{
    AUTO_CHANNEL struct channel channel = CHANNEL_CLOSED;
    AUTO_CONFIG struct config *config =
        client_request_config(workspace->client, primary, search, &channel, err);
    if (!config)
        return -1;
    /* The daemon resolves `primary`, which may have been replaced by a symlink. */
    if (workspace->primary && check_primary_target(primary, config->primary, err) < 0)
        return -1;
    struct config_snapshot *snapshot = calloc(1, sizeof(*snapshot));
    if (!snapshot)
        return fail_memory(err);
    snapshot->config = TAKE(config);
    atomic_init(&snapshot->ref_count, 1);

    HOLD_LOCK(&workspace->cache_lock);
    install_snapshot(workspace, snapshot, &channel);
    return ref ? acquire_policy_ref(snapshot, caller, ref, err) : 0;
}

int workspace_get_policy(mrw_workspace *workspace, const mrw_caller *caller, struct policy_ref *ref,
                         struct error *err)
{
    caller = caller ?: &(const mrw_caller){};
    {
        HOLD_LOCK(&workspace->cache_lock);
        if (workspace->current && client_is_config_current(workspace->client))
            return acquire_policy_ref(workspace->current, caller, ref, err);
        /* Discards the stale config first, so that it is not used if the fetch fails. */
        install_snapshot(workspace, nullptr, &CHANNEL_CLOSED);
    }
    return refresh_snapshot(workspace, workspace->primary, nullptr, caller, ref, err);
}

void policy_ref_release(struct policy_ref *ref)
{
    if (ref->owns_policy)
        free_policy_entry(ref);
    snapshot_release(ref->snapshot);
    *ref = (struct policy_ref){};
}

int workspace_dup_config_fd(mrw_workspace *workspace, const struct policy_ref *ref)
{
    HOLD_LOCK(&workspace->cache_lock);
    return workspace->current == ref->snapshot ? client_dup_config_fd(workspace->client) : -1;
}

mrw_workspace *workspace_open(const char *primary, char *const search[], const mrw_options *options,
                              struct error *err)
{
    const char *fence = getenv("MRW_FENCE");
    if (fence && strcmp(fence, "walk") == 0)
        os_prefer_walk();

    AUTO_WORKSPACE mrw_workspace *workspace = malloc(sizeof(*workspace));
    if (!workspace)
        return fail_memory_null(err);
    *workspace = (mrw_workspace){.cache_lock = PTHREAD_MUTEX_INITIALIZER,
                                 .changes_lock = PTHREAD_MUTEX_INITIALIZER};
    workspace->client = client_new(options, err);
    if (!workspace->client ||
        refresh_snapshot(workspace, primary, search, nullptr, nullptr, err) < 0)
        return nullptr;

    const struct config *config = workspace->current->config;
    if (moved_primary_check(config, search && *search ? *search : primary, options, err) < 0)
        return nullptr;
    /* Errors are ignored: a confined caller cannot create markers, and on a full disk `remove` must
     * still work. */
    marker_record_git_top_level(&config->user_dirs, config->primary);
    if (!config_is_empty(config))
        marker_create(&config->user_dirs, config->primary, MARKER_REGISTERED);
    workspace->primary = strdup(config->primary);
    return workspace->primary ? TAKE(workspace) : fail_memory_null(err);
}

mrw_workspace *mrw_workspace_open(const char *primary, const mrw_options *options,
                                  mrw_error **error)
{
    struct path_info info;
    RETURN_EXPORTED(path_info_read_directory(primary ?: "", &info, &err) < 0
                        ? nullptr
                        : workspace_open(info.canonical, nullptr, options, &err));
}

void mrw_workspace_close(mrw_workspace *workspace)
{
    if (!workspace)
        return;
    snapshot_release(workspace->current);
    if (workspace->client)
        client_free(workspace->client);
    pthread_mutex_destroy(&workspace->cache_lock);
    pthread_mutex_destroy(&workspace->changes_lock);
    free(workspace->primary);
    free(workspace);
}

const char *mrw_workspace_primary(const mrw_workspace *workspace)
{
    return workspace->primary;
}

const char *mrw_version(void)
{
    return MRW_VERSION;
}

/* Overrides any workspace that `params` specifies. */
static int set_primary_param(const mrw_workspace *workspace, cJSON *params, struct error *err)
{
    cJSON_DeleteItemFromObjectCaseSensitive(params, "primary");
    cJSON_DeleteItemFromObjectCaseSensitive(params, "search");
    return json_put_string(params, "primary", workspace->primary) ? 0 : fail_memory(err);
}

cJSON *workspace_call(mrw_workspace *workspace, const char *method, cJSON *params,
                      struct error *err)
{
    AUTO_JSON cJSON *owned = params;

    if (set_primary_param(workspace, owned, err) < 0)
        return nullptr;
    return client_call(workspace->client, method, owned, err);
}

cJSON *workspace_open_channel(mrw_workspace *workspace, const char *method, cJSON *params,
                              struct channel *channel, struct error *err)
{
    AUTO_JSON cJSON *owned = params;

    if (set_primary_param(workspace, owned, err) < 0)
        return nullptr;
    return client_open_channel(workspace->client, method, owned, channel, err);
}

const char *workspace_get_executable(mrw_workspace *workspace, struct error *err)
{
    return client_get_executable(workspace->client, err);
}

int mrw_changes_fd(mrw_workspace *workspace, mrw_error **error)
{
    HOLD_LOCK(&workspace->changes_lock);
    RETURN_EXPORTED(client_get_changes_fd(workspace->client, workspace->primary, &err));
}

int mrw_changes_read(mrw_workspace *workspace, mrw_error **error)
{
    HOLD_LOCK(&workspace->changes_lock);
    RETURN_EXPORTED(client_read_changes(workspace->client, workspace->primary, &err));
}
