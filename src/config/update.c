#include "config/update.h"

#include <string.h>

#include "base/escape.h"
#include "base/path.h"
#include "base/string_list.h"
#include "base/utf8.h"
#include "config/path_rules.h"
#include "config/record_status.h"

/* Returns the reason why `name` is not a valid alias or tool name, or NULL. */
static const char *validate_name(const char *name)
{
    size_t character_count = 0;

    for (size_t remaining = strlen(name), size; remaining > 0; name += size, remaining -= size) {
        unsigned code_point;
        size = utf8_decode(name, remaining, &code_point);
        if (size == 0)
            return "is not UTF-8";
        if (is_control_character(code_point))
            return "has a control character";
        if (++character_count > NAME_CHARACTERS_MAX)
            return "is longer than 120 characters";
    }
    return nullptr;
}

/* `owner` is the record that receives `alias`, or NULL for a new record. */
static int check_alias(const struct config *config, const struct record *owner, const char *alias,
                       struct error *err)
{
    const struct record_list *roots = &config->lists[MRW_KIND_ROOT];
    const char *reason = validate_name(alias);

    if (!reason && alias[strspn(alias, "0123456789")] == '\0')
        reason = "is all digits, so it would be parsed as a position";
    if (reason) {
        fail(err, MRW_E_INVALID_ALIAS, "the alias '%.130s' %s", alias, reason);
        return hint(err, "specify a short alias, such as the directory name");
    }
    for (size_t i = 0; i < roots->count; i++) {
        const struct record *root = &roots->items[i];
        if (root != owner && root->alias && strcmp(root->alias, alias) == 0) {
            fail(err, MRW_E_INVALID_ALIAS, "the alias '%s' is already used by %s", alias,
                 record_get_path(root));
            return hint(err, "specify another alias, or clear the existing alias: mrw alias %zu",
                        i + 1);
        }
    }
    return 0;
}

static bool path_equals(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static int check_against_primary(const struct config *config, mrw_kind kind, const char *path,
                                 struct error *err)
{
    bool grants = RECORD_KINDS[kind].grants;

    if (path_equals(path, config->primary)) {
        fail(err, MRW_E_EQUALS_PRIMARY, "%s is this workspace's primary", path);
        hint(err, "the primary is already writable; add only directories outside it");
    } else if (path_is_within(config->primary, path)) {
        fail(err, MRW_E_PRIMARY_OVERLAP, "%s contains the primary %s", path, config->primary);
        hint(err, "add the primary's sibling directories individually");
    } else if (grants && path_is_within(path, config->primary)) {
        fail(err, MRW_E_PRIMARY_OVERLAP, "%s is inside the primary %s", path, config->primary);
        hint(err,
             "the path is already writable. Run mrw in it to make it the primary; to make it "
             "read-only: mrw protect %s",
             QUOTED(path));
    } else {
        return 0;
    }
    return grants ? -1 : hint(err, "to make the primary read-only, use --mode read-only");
}

/* Advances `it` to the next record other than `excluded` that overlaps `path`. */
static bool find_next_overlap(const struct config *config, struct record_iterator *it,
                              const struct record *excluded, const char *path)
{
    while (config_next_record(config, it))
        if (it->record != excluded && path_overlaps(path, record_get_path(it->record)) &&
            path_is_normalized(it->record->recorded_path))
            return true;
    return false;
}

/* Granting records must not overlap each other. Denying records must only be distinct. */
static int check_against_records(const struct config *config, mrw_kind kind,
                                 const struct record *excluded, const char *path, struct error *err)
{
    for (struct record_iterator it = {}; find_next_overlap(config, &it, excluded, path);) {
        if (it.kind != kind || !path_equals(path, it.record->recorded_path))
            continue;
        fail(err, MRW_E_DUPLICATE, "%s is already %s %s of this workspace", path,
             RECORD_KINDS[kind].article, kind_get_noun(kind));
        return RECORD_KINDS[kind].has_attributes
                   ? hint(err, "`mrw list` shows the root; `mrw access` and `mrw alias` modify it")
                   : hint(err, "to list the records: mrw list");
    }

    struct record_iterator other = {.granting_only = true};
    if (!RECORD_KINDS[kind].grants || !find_next_overlap(config, &other, excluded, path))
        return 0;
    const char *other_path = other.record->recorded_path;
    const char *relation = path_is_within(path, other_path) ? "is inside" : "contains";
    fail(err, MRW_E_NESTED, "%s %s the %s %s", path,
         path_equals(path, other_path) ? "is" : relation, kind_get_noun(other.kind), other_path);
    return hint(err, "remove the overlapping record first: %s %s",
                RECORD_KINDS[other.kind].remove_command, QUOTED(other_path));
}

/* Returns the record that was added as `info->path` and had a different canonical path, or NULL. */
static struct record *find_redirected_record(struct record_list *list, const struct path_info *info)
{
    for (size_t i = 0; i < list->count; i++) {
        struct record *record = &list->items[i];
        if (!record->validation_error && !path_equals(record->recorded_path, info->canonical) &&
            (path_equals(record->path, info->path) ||
             path_equals(record->recorded_path, info->path)))
            return record;
    }
    return nullptr;
}

static int check_capacity(size_t count, const char *noun, struct error *err)
{
    if (count < RECORDS_MAX)
        return 0;
    fail(err, MRW_E_TOO_MANY_ROOTS, "a workspace has at most %d %ss", RECORDS_MAX, noun);
    return hint(err, "remove a record, or replace several with their parent directory");
}

int config_add_record(struct config *config, mrw_kind kind, const struct path_info *info,
                      const struct record_options *options, struct error *err)
{
    const struct record_kind *properties = &RECORD_KINDS[kind];
    struct record_list *list = &config->lists[kind];
    const char *alias = options->alias && *options->alias ? options->alias : nullptr;

    if (!(properties->accepts_socket && info->socket) && path_info_check_directory(info, err) < 0)
        return -1;
    struct record *record = find_redirected_record(list, info);
    if (record && !options->accept_redirect) {
        fail(err, MRW_E_REDIRECTED, "%s was added as %s, but now resolves to %s", info->path,
             record->recorded_path, info->canonical);
        return hint(err, "to accept the new target: %s --accept-redirect %s",
                    properties->add_command, QUOTED(info->path));
    }
    if ((properties->grants && check_not_reserved(info->canonical, &config->user_dirs, err) < 0) ||
        check_against_primary(config, kind, info->canonical, err) < 0 ||
        check_against_records(config, kind, record, info->canonical, err) < 0 ||
        (!record && check_capacity(list->count, properties->noun, err) < 0) ||
        (alias && check_alias(config, record, alias, err) < 0))
        return -1;

    if (!record)
        record = config_append_record(
            config, kind, &(struct record){.id = options->id, .added_at = options->added_at});
    if (!record)
        return fail_memory(err);
    record->path = arena_copy(&config->arena, info->path);
    record->recorded_path = arena_copy(&config->arena, info->canonical);
    record->socket = info->socket;
    /* A redirected record keeps the attributes that `options` does not set. */
    if (alias)
        record->alias = arena_copy(&config->arena, alias);
    if (options->access != MRW_ACCESS_INHERIT)
        record->access = options->access;
    return config->arena.failed ? fail_memory(err) : (int)(record - list->items);
}

void config_remove_record(struct config *config, mrw_kind kind, size_t index)
{
    struct record_list *list = &config->lists[kind];

    list->count--;
    memmove(&list->items[index], &list->items[index + 1],
            (list->count - index) * sizeof(*list->items));
}

/* An invalid record is stored verbatim, so it can be moved or removed but not modified. */
static struct record *get_valid_root(struct config *config, size_t index, struct error *err)
{
    struct record *root = &config->lists[MRW_KIND_ROOT].items[index];
    if (!root->validation_error)
        return root;
    record_status_explain(config, MRW_KIND_ROOT, index,
                          &(struct record_status){.state = MRW_STATE_INVALID}, err);
    return nullptr;
}

int config_set_alias(struct config *config, size_t index, const char *alias, struct error *err)
{
    struct record *root = get_valid_root(config, index, err);

    alias = alias && *alias ? alias : nullptr;
    if (!root || (alias && check_alias(config, root, alias, err) < 0))
        return -1;
    root->alias = arena_copy(&config->arena, alias);
    return config->arena.failed ? fail_memory(err) : 0;
}

int config_set_access(struct config *config, size_t index, mrw_access access, struct error *err)
{
    struct record *root = get_valid_root(config, index, err);
    if (!root)
        return -1;
    root->access = access;
    return 0;
}

int config_move_root(struct config *config, size_t index, long position, struct error *err)
{
    struct record_list *roots = &config->lists[MRW_KIND_ROOT];
    struct record moved = roots->items[index];

    if (position < 1 || (size_t)position > roots->count) {
        fail(err, MRW_E_NOT_FOUND, "position %ld is out of range", position);
        return hint(err, "specify a position from 1 to %zu", roots->count);
    }
    config_remove_record(config, MRW_KIND_ROOT, index);
    memmove(&roots->items[position], &roots->items[position - 1],
            (++roots->count - position) * sizeof(moved));
    roots->items[position - 1] = moved;
    return 0;
}

/* Removes `tool` in every letter case, since a file may contain several. Returns their count. */
static size_t remove_caps(struct config *config, const char *tool)
{
    size_t original_count = config->cap_count;

    config->cap_count = 0;
    for (size_t i = 0; i < original_count; i++)
        if (strcasecmp(config->caps[i], tool) != 0)
            config->caps[config->cap_count++] = config->caps[i];
    return original_count - config->cap_count;
}

int config_set_cap(struct config *config, const char *tool, bool on, struct error *err)
{
    if (on ? find_name_index(config->caps, config->cap_count, tool) >= 0
           : remove_caps(config, tool) == 0) {
        fail(err, on ? MRW_E_DUPLICATE : MRW_E_NOT_FOUND, "the tool '%s' is %s capped", tool,
             on ? "already" : "not");
        return hint(err, "see the caps with: mrw list");
    }
    if (!on)
        return 0;
    const char *reason = *tool ? validate_name(tool) : "is empty";
    if (reason) {
        fail(err, MRW_E_USAGE, "the tool name '%.130s' %s", tool, reason);
        return hint(err, "specify the name that the host uses for the tool, such as bash");
    }
    if (check_capacity(config->cap_count, "cap", err) < 0)
        return -1;
    return config_append_cap(config, tool) ? 0 : fail_memory(err);
}

static bool is_same_grant(const struct record *a, const struct record *b)
{
    return path_equals(record_get_path(a), record_get_path(b)) && a->access == b->access &&
           a->socket == b->socket && !a->validation_error == !b->validation_error &&
           (a->validation_error || path_equals(a->path, b->path));
}

static bool is_grant_subset(const struct config *a, const struct config *b)
{
    for (struct record_iterator it = {}; config_next_record(a, &it);) {
        const struct record_list *list = &b->lists[it.kind];
        /* The search starts at the same index, which matches unless the record was moved. */
        size_t offset = 0;
        while (offset < list->count &&
               !is_same_grant(it.record, &list->items[(it.index + offset) % list->count]))
            offset++;
        if (offset == list->count)
            return false;
    }
    for (size_t i = 0; i < a->cap_count; i++)
        if (find_name_index(b->caps, b->cap_count, a->caps[i]) < 0)
            return false;
    return true;
}

bool config_grants_differ(const struct config *a, const struct config *b)
{
    return !is_grant_subset(a, b) || !is_grant_subset(b, a);
}
