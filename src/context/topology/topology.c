/* The topology text. It contains no id or timestamp, so equivalent configs produce equal text. */
#include "context/topology/topology.h"

#include <stdint.h>

#include "context/prompt_escape.h"

int topology_compute_grants(const struct policy *policy, struct grants *grants, struct error *err)
{
    if (config_read_states(policy->config, &grants->states, err) < 0)
        return -1;
    return grants_apply(policy, grants, err);
}

bool topology_is_writable(const struct grants *grants, mrw_kind kind, size_t index)
{
    return grants->states.lists[kind][index].state == MRW_STATE_AVAILABLE &&
           grants_allow_write(grants,
                              grants->policy->config->lists[kind].items[index].recorded_path);
}

/* Starts a line for the list item `name`. The first item of a list consumes `*heading`. */
static void append_item(struct string_buffer *out, const char **heading, const char *name)
{
    buffer_printf(out, "%s\n- ", *heading);
    *heading = "";
    prompt_append_quoted(out, name, SIZE_MAX);
}

static void append_roots(struct string_buffer *out, const struct grants *grants)
{
    const struct config *config = grants->policy->config;
    buffer_append(out, "\nPrimary root: ");
    prompt_append_quoted(out, config->primary, SIZE_MAX);
    buffer_append(out, grants->states.primary.state != MRW_STATE_AVAILABLE ? ": not available"
                       : grants_allow_write(grants, config->primary)       ? ": writable"
                                                                           : ": read-only");

    const struct record_list *roots = &config->lists[MRW_KIND_ROOT];
    const char *heading = "\nAdditional roots (use your ordinary tools, with absolute paths):";
    for (size_t i = 0; i < roots->count; i++) {
        if (grants->states.lists[MRW_KIND_ROOT][i].state != MRW_STATE_AVAILABLE)
            continue;
        append_item(out, &heading, roots->items[i].recorded_path);
        if (roots->items[i].alias) {
            buffer_append(out, ", alias ");
            prompt_append_quoted(out, roots->items[i].alias, SIZE_MAX);
        }
        bool is_writable = topology_is_writable(grants, MRW_KIND_ROOT, i);
        buffer_append(out, is_writable ? ": writable" : ": read-only");
    }
}

static void append_other_rules(struct string_buffer *out, const struct grants *grants)
{
    const struct config *config = grants->policy->config;

    /* A deny applies in every record state, so missing paths are listed too. */
    const struct record_list *protected = &config->lists[MRW_KIND_PROTECTED];
    const char *heading = "\nProtected paths (never writable):";
    for (size_t i = 0; i < protected->count; i++)
        if (*record_get_path(&protected->items[i]))
            append_item(out, &heading, record_get_path(&protected->items[i]));
    for (size_t i = 0; i < config->foreign.count; i++)
        if (foreign_deny_restricts_workspace(config, &config->foreign.items[i]))
            append_item(out, &heading, config->foreign.items[i].recorded_path);

    const struct record_list *allowances = &config->lists[MRW_KIND_ALLOWANCE];
    heading = "\nOther writable directories (caches and the like, not projects):";
    for (size_t i = 0; i < allowances->count; i++)
        if (!allowances->items[i].socket && topology_is_writable(grants, MRW_KIND_ALLOWANCE, i))
            append_item(out, &heading, allowances->items[i].recorded_path);

    heading = "\nCapped tools (every additional root is read-only for them):";
    for (size_t i = 0; i < config->cap_count; i++)
        append_item(out, &heading, config->caps[i]);
}

char *topology_format(const struct grants *grants, struct error *err)
{
    AUTO_BUFFER struct string_buffer out = {};
    if (config_has_rules(grants->policy->config)) {
        buffer_printf(&out, "Workspace, in %s mode. Your working directory is unchanged.",
                      mode_get_name(grants->policy->mode));
        append_roots(&out, grants);
        append_other_rules(&out, grants);
        buffer_append(&out, "\nThe user can change these rules during the conversation; "
                            "`mrw context` prints the current ones.\n");
        if (!grants->policy->unconfined)
            buffer_append(&out, "If this machine's sandbox cannot enforce these rules for a "
                                "command, the command is refused.\n");
    }
    char *text = buffer_detach(&out);
    return text ? text : fail_memory_null(err);
}
