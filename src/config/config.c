#include "config/config.h"

#include "base/path.h"
#include "base/string_list.h"

const struct record_kind RECORD_KINDS[] = {
    [MRW_KIND_ROOT] = {.key = "roots",
                       .noun = "root",
                       .article = "a",
                       .add_command = "mrw add",
                       .remove_command = "mrw remove",
                       .grants = true,
                       .grants_git_directory = true,
                       .has_attributes = true,
                       .is_required = true},
    [MRW_KIND_PROTECTED] = {.key = "protected",
                            .noun = "protected path",
                            .article = "a",
                            .label = "protected",
                            .add_command = "mrw protect",
                            .remove_command = "mrw protect --remove",
                            .grants = false},
    [MRW_KIND_ALLOWANCE] = {.key = "allowances",
                            .noun = "allowance",
                            .article = "an",
                            .label = "allowance",
                            .add_command = "mrw allow",
                            .remove_command = "mrw allow --remove",
                            .grants = true,
                            .accepts_socket = true},
};

static const char *const mode_names[] = {
    [MRW_MODE_WORKSPACE_WRITE] = "workspace-write",
    [MRW_MODE_READ_ONLY] = "read-only",
    [MRW_MODE_DANGER_FULL_ACCESS] = "danger-full-access",
};

static const char *const access_names[] = {
    [MRW_ACCESS_INHERIT] = "inherit",
    [MRW_ACCESS_READ_ONLY] = "read-only",
    [MRW_ACCESS_READ_WRITE] = "read-write",
};

struct config *config_new(const char *primary, const struct user_dirs *user_dirs)
{
    AUTO_CONFIG struct config *config = calloc(1, sizeof(*config));
    if (!config)
        return nullptr;

    struct arena *arena = &config->arena;
    config->primary = arena_copy(arena, primary);
    config->user_dirs = (struct user_dirs){
        .home = arena_copy(arena, user_dirs->home),
        .state_dir = arena_copy(arena, user_dirs->state_dir),
        .state_dir_literal = arena_copy(arena, user_dirs->state_dir_literal),
        .default_state_dir = arena_copy(arena, user_dirs->default_state_dir),
        .cache_dir = arena_copy(arena, user_dirs->cache_dir),
    };
    return arena->failed ? nullptr : TAKE(config);
}

static struct record *append_record(struct arena *arena, struct record_list *list,
                                    const struct record *record)
{
    struct record copy = *record;

    copy.id = arena_copy(arena, record->id);
    copy.path = arena_copy(arena, record->path);
    copy.recorded_path = arena_copy(arena, record->recorded_path);
    copy.added_at = arena_copy(arena, record->added_at);
    copy.alias = arena_copy(arena, record->alias);
    copy.validation_error = arena_copy(arena, record->validation_error);
    copy.stored = arena_copy(arena, record->stored);
    copy.owner = arena_copy(arena, record->owner);
    return arena->failed ? nullptr : ARENA_APPEND(arena, list->items, list->count, copy);
}

struct config *config_copy(const struct config *config)
{
    AUTO_CONFIG struct config *copy = config_new(config->primary, &config->user_dirs);
    if (!copy)
        return nullptr;

    for (struct record_iterator it = {}; config_next_record(config, &it);)
        config_append_record(copy, it.kind, it.record);
    for (size_t i = 0; i < config->cap_count; i++)
        config_append_cap(copy, config->caps[i]);
    for (size_t i = 0; i < config->foreign.count; i++)
        append_record(&copy->arena, &copy->foreign, &config->foreign.items[i]);
    return copy->arena.failed ? nullptr : TAKE(copy);
}

struct record *config_append_record(struct config *config, mrw_kind kind,
                                    const struct record *record)
{
    return append_record(&config->arena, &config->lists[kind], record);
}

struct record *config_append_foreign_deny(struct config *config, const char *path,
                                          const char *owner, mrw_access access)
{
    return append_record(&config->arena, &config->foreign,
                         &(struct record){.recorded_path = path, .owner = owner, .access = access});
}

bool config_append_cap(struct config *config, const char *tool)
{
    const char *copy = arena_copy(&config->arena, tool);
    ARENA_APPEND(&config->arena, config->caps, config->cap_count, copy);
    return !config->arena.failed;
}

void config_free(struct config *config)
{
    if (config)
        arena_clear(&config->arena);
    free(config);
}

bool config_next_record(const struct config *config, struct record_iterator *iterator)
{
    if (iterator->record)
        iterator->index++;
    for (; (int)iterator->kind < KIND_COUNT; iterator->kind++, iterator->index = 0) {
        const struct record_list *list = &config->lists[iterator->kind];
        if (iterator->index < list->count &&
            (RECORD_KINDS[iterator->kind].grants || !iterator->granting_only)) {
            iterator->record = &list->items[iterator->index];
            return true;
        }
    }
    return false;
}

bool config_is_empty(const struct config *config)
{
    return config->cap_count == 0 && !config_next_record(config, &(struct record_iterator){});
}

bool config_overlaps_path(const struct config *config, const char *path)
{
    for (struct record_iterator it = {.granting_only = true}; config_next_record(config, &it);)
        if (path_overlaps(path, record_get_path(it.record)))
            return true;
    return path_overlaps(path, config->primary);
}

bool config_overlaps_foreign_deny(const struct config *config)
{
    for (size_t i = 0; i < config->foreign.count; i++)
        if (config_overlaps_path(config, config->foreign.items[i].recorded_path))
            return true;
    return false;
}

bool config_has_rules(const struct config *config)
{
    return !config_is_empty(config) || config_overlaps_foreign_deny(config);
}

const char *record_get_path(const struct record *record)
{
    return record->recorded_path ? record->recorded_path : record->path ? record->path : "";
}

bool record_denies_writes(mrw_kind kind, const struct record *record, bool capped)
{
    return !RECORD_KINDS[kind].grants || (RECORD_KINDS[kind].has_attributes &&
                                          (record->access == MRW_ACCESS_READ_ONLY || capped));
}

const char *mode_get_name(mrw_mode mode)
{
    return (size_t)mode < COUNT_OF(mode_names) ? mode_names[mode] : "unknown";
}

const char *access_get_name(mrw_access access)
{
    return (size_t)access < COUNT_OF(access_names) ? access_names[access] : "unknown";
}

const char *state_get_name(mrw_state state)
{
    static const char *const names[] = {"available", "missing", "redirected", "invalid"};
    return names[state];
}

const char *kind_get_key(mrw_kind kind)
{
    return RECORD_KINDS[kind].key;
}

const char *kind_get_noun(mrw_kind kind)
{
    return RECORD_KINDS[kind].noun;
}

static int parse_name(const char *const names[3], const char *description, const char *name,
                      struct error *err)
{
    int index = find_name_index(names, 3, name);
    if (index >= 0)
        return index;
    fail(err, MRW_E_USAGE, "'%s' is not %s", name ? name : "", description);
    return hint(err, "use %s, %s or %s", names[0], names[1], names[2]);
}

int mode_parse(const char *name, mrw_mode *mode, struct error *err)
{
    int index = parse_name(mode_names, "a mode", name, err);
    if (index < 0)
        return -1;
    *mode = index;
    return 0;
}

int access_parse(const char *name, mrw_access *access, struct error *err)
{
    int index = parse_name(access_names, "an access level", name, err);
    if (index < 0)
        return -1;
    *access = index;
    return 0;
}
