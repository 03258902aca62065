/* Decodes a spec and keeps its policies current: see layers.h. */
#include "supervisor/instance/layers.h"

#include <string.h>

#include "base/path.h"
#include "config/mount_probe.h"
#include "config/transient_record.h"
#include "sandbox/instance/spec.h"

constexpr int LAYERS_MAX = 16;

static int add_layer(struct layers *layers, const char *item, const char *state_dir,
                     struct error *err)
{
    if (layers->count == LAYERS_MAX)
        return fail_unavailable(err, "at most %d runs can be nested", LAYERS_MAX);
    struct layer *layer =
        ARENA_APPEND(&layers->arena, layers->items, layers->count, (struct layer){.items = item});
    if (!layer)
        return fail_memory(err);
    if (*item == SPEC_FIXED)
        return 0;
    layer->primary = item + 1;
    layer->client = client_new(&(mrw_options){.state_dir = state_dir}, err);
    if (!layer->client)
        return -1;
    client_disable_autostart(layer->client);
    return 0;
}

static bool is_valid_item(const char *item)
{
    static const char text_tags[] = {SPEC_ENVIRONMENT,   SPEC_MODE,  SPEC_TOOL,
                                     SPEC_SETTINGS_NAME, SPEC_FIXED, '\0'};
    return *item && (strchr(text_tags, *item) || path_is_normalized(item + 1));
}

int layers_decode(struct layers *layers, const char *spec, size_t size, const char *state_dir,
                  struct error *err)
{
    struct layer *layer = nullptr;
    FOR_EACH_STRING (item, spec, size) {
        if (!is_valid_item(item))
            return fail(err, MRW_E_USAGE, "invalid item '%s' in a sandbox spec", item);
        if (*item == SPEC_WORKSPACE || *item == SPEC_FIXED) {
            if (add_layer(layers, item, state_dir, err) < 0)
                return -1;
            layer = &layers->items[layers->count - 1];
        }
        if (*item == SPEC_ENVIRONMENT)
            layer = nullptr;
        if (!layer)
            continue;
        layer->size = strchr(item, '\0') + 1 - layer->items;
        if (*item == SPEC_TOOL)
            layer->caller.tool = item + 1;
        if (*item == SPEC_MODE && mode_parse(item + 1, &layer->caller.mode, err) < 0)
            return -1;
    }
    return layers->count > 0 ? 0 : fail(err, MRW_E_USAGE, "a sandbox spec has no workspace");
}

static int protect_settings(const struct layer *layer, struct config *config, struct error *err)
{
    const struct record_list *records = &config->lists[MRW_KIND_ROOT];
    AUTO_STRING_LIST struct string_list roots = {}, paths = {};
    for (size_t i = 0; i < records->count; i++) {
        size_t count = paths.count;
        FOR_EACH_STRING (item, layer->items, layer->size)
            if (*item == SPEC_SETTINGS_NAME && !records->items[i].validation_error)
                list_settings_paths(records->items[i].recorded_path, item + 1, &paths);
        if (paths.count > count)
            strlist_add(&roots, records->items[i].recorded_path);
    }
    if (roots.arena.failed || paths.arena.failed)
        return fail_memory(err);
    if (probe_mounts(roots.items, roots.count, err) < 0)
        return -1;
    for (size_t i = 0; i < paths.count; i++)
        if (config_protect_existing(config, paths.items[i], err) < 0)
            return -1;
    return 0;
}

static int add_transient_records(const struct layer *layer, struct config *config,
                                 struct error *err)
{
    FOR_EACH_STRING (item, layer->items, layer->size) {
        bool is_allowance = *item == SPEC_EXTRA_ALLOWANCE;
        if (!is_allowance && *item != SPEC_EXTRA_PROTECTED && *item != SPEC_EXTRA_PROTECTED_FILE)
            continue;
        struct record *record = config_add_transient_record(
            config, is_allowance ? MRW_KIND_ALLOWANCE : MRW_KIND_PROTECTED, item + 1);
        if (!record)
            return fail_memory(err);
        record->every_mode = is_allowance;
        record->file = *item == SPEC_EXTRA_PROTECTED_FILE;
    }
    return protect_settings(layer, config, err);
}

static int fetch_policy(struct layer *layer, struct error *err)
{
    AUTO_CHANNEL struct channel channel = CHANNEL_CLOSED;
    AUTO_CONFIG struct config *config =
        client_request_config(layer->client, layer->primary, nullptr, &channel, err);
    struct policy *policy = config && add_transient_records(layer, config, err) == 0
                                ? policy_new(config, &layer->caller, err)
                                : nullptr;
    if (!policy)
        return -1;
    client_track_config(layer->client, &channel);
    policy_freep(&layer->policy);
    config_freep(&layer->config);
    layer->policy = policy;
    layer->config = TAKE(config);
    return 0;
}

int layers_fetch(struct layers *layers, bool *changed, struct error *err)
{
    for (struct layer *layer = layers->items; layer < layers->items + layers->count; layer++) {
        if (!layer->primary || client_is_config_current(layer->client))
            continue;
        client_track_config(layer->client, &CHANNEL_CLOSED);
        /* They refer to the config. */
        grants_clear(&layers->grants);
        if (fetch_policy(layer, err) < 0)
            return -1;
        *changed = true;
    }
    return 0;
}

bool layers_are_current(const struct layers *layers)
{
    for (size_t i = 0; i < layers->count; i++)
        if (layers->items[i].primary && !client_is_config_current(layers->items[i].client))
            return false;
    return true;
}

bool layers_have_policies(const struct layers *layers)
{
    for (size_t i = 0; i < layers->count; i++)
        if (layers->items[i].primary && !layers->items[i].policy)
            return false;
    return true;
}

static int read_fixed_grants(struct layer *layer, struct error *err)
{
    struct grants *grants = &layer->grants;
    FOR_EACH_STRING (item, layer->items, layer->size) {
        struct grant_list *list = *item == SPEC_FIXED_ALLOW  ? &grants->allows
                                  : *item == SPEC_FIXED_DENY ? &grants->denies
                                  : *item == SPEC_FIXED_PIN  ? &grants->pins
                                                             : nullptr;
        if (list)
            ARENA_APPEND(&grants->states.arena, list->items, list->count,
                         (struct grant){.kind = RULE_ALLOWANCE, .path = item + 1});
    }
    return grants->states.arena.failed ? fail_memory(err) : 0;
}

/* Unlike grants_compute(), this does not recreate a cache directory that the user is deleting. */
static int read_grants(struct layer *layer, struct error *err)
{
    if (config_read_states(layer->config, &layer->grants.states, err) < 0)
        return -1;
    return grants_apply(layer->policy, &layer->grants, err);
}

int layers_compute(struct layers *layers, struct error *err)
{
    const struct grants *sources[LAYERS_MAX];
    grants_clear(&layers->grants);
    for (size_t i = 0; i < layers->count; i++) {
        struct layer *layer = &layers->items[i];
        sources[i] = &layer->grants;
        grants_clear(&layer->grants);
        if ((layer->primary ? read_grants(layer, err) : read_fixed_grants(layer, err)) < 0)
            return -1;
    }
    return grants_intersect(sources, layers->count, &layers->grants, err);
}

bool layers_allow_all(const struct layers *layers)
{
    size_t count = 0;
    for (const struct layer *layer = layers->items; layer < layers->items + layers->count;
         layer++) {
        bool allows_all = layer->primary && layer->caller.mode == MRW_MODE_DANGER_FULL_ACCESS;
        FOR_EACH_STRING (item, layer->items, layer->size)
            allows_all |= !layer->primary && *item == SPEC_FIXED_ALLOW && !item[2];
        count += allows_all;
    }
    return count == layers->count;
}
