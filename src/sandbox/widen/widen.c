/* Widens a host's command line: see widen.h. */
#include "sandbox/widen/widen.h"

#include <string.h>

#include "base/escape.h"
#include "base/path.h"
#include "config/path_rules.h"
#include "sandbox/providers/bwrap/bwrap.h"
#include "sandbox/providers/seatbelt/seatbelt.h"
#include "sandbox/providers/windows_acl/windows_acl.h"

struct widen_context {
    const struct host_command *host;
    /* Its grants have only the allows that the host lacks, but all of the denies and pins. */
    struct sandbox_config sandbox;
    bool temp_removed[HOST_TEMPS_MAX];
};

static void copy_arguments(const struct host_command *host, size_t from, size_t to,
                           struct string_list *argv)
{
    for (size_t i = from; i < to; i++)
        strlist_add(argv, host->argv[i]);
}

/* The host's tmpfs would hide a read-only root, and silently discard writes to its path. */
static void bind_hidden_roots(const struct host_command *host, const struct grants *grants,
                              struct string_list *argv)
{
    const struct record_list *roots = &grants->policy->config->lists[MRW_KIND_ROOT];
    for (size_t i = 0; i < roots->count; i++) {
        const char *path = roots->items[i].recorded_path;
        if (grants->states.lists[MRW_KIND_ROOT][i].state == MRW_STATE_AVAILABLE &&
            !policy_is_root_writable(grants->policy, &roots->items[i]) &&
            ((host->private_temp && path_is_below(path, "/tmp")) || path_is_below(path, "/dev")))
            STRLIST_ADD(argv, "--ro-bind", path, path);
    }
}

static int widen_bwrap(const struct widen_context *widening, struct string_list *argv,
                       struct error *err)
{
    const struct host_command *host = widening->host;
    const struct grants *grants = widening->sandbox.grants;

    /* A host's wrapper may change the cwd, as `env -C DIR bwrap` does, so mrw's comes after it. */
    size_t runner_index =
        strcmp(path_get_name(host->argv[host->options - 1]), "bwrap") == 0 ? host->options - 1 : 0;
    copy_arguments(host, 0, runner_index, argv);
    if (bwrap_check_grants(grants, err) < 0 ||
        bwrap_add_runner(&widening->sandbox, host->argv + runner_index,
                         host->separator - runner_index, argv, err) < 0)
        return -1;
    /* The host decides root's privileges, unless a deny depends on restricting them. */
    if (grants->denies.count > 0)
        bwrap_restrict_root(argv);
    bwrap_disable_userns(&widening->sandbox, argv);
    bind_hidden_roots(host, grants, argv);
    return bwrap_add_mounts(grants, argv, nullptr, err);
}

static int widen_landlock(const struct widen_context *widening, struct string_list *argv,
                          struct error *err)
{
    const struct host_command *host = widening->host;
    const struct grants *grants = widening->sandbox.grants;
    if (grants->denies.count > 0) {
        fail_unavailable(err, "Landlock cannot keep %s read-only inside a writable directory",
                         grants->denies.items[0].path);
        return hint(err, "configure the host to use bwrap, or remove the record; see `mrw list`");
    }

    size_t next = 0;
    if (widening->temp_removed[0]) {
        copy_arguments(host, 0, host->temps[0].start, argv);
        next = host->temps[0].start + host->temps[0].length;
    }
    copy_arguments(host, next, host->separator, argv);
    for (size_t i = 0; i < grants->allows.count; i++)
        STRLIST_ADD(argv, "--rw", grants->allows.items[i].path);
    return 0;
}

static int widen_seatbelt(const struct widen_context *widening, struct string_list *argv,
                          struct error *err)
{
    const struct host_command *host = widening->host;
    const char *rules = host->argv[host->options + 1];
    AUTO_SEATBELT_PROFILE struct seatbelt_profile profile = {.estimated_size = strlen(rules)};

    size_t next = 0;
    for (size_t i = 0; i < host->temp_count; i++) {
        if (widening->temp_removed[i]) {
            buffer_append_n(&profile.rules, rules + next, host->temps[i].start - next);
            next = host->temps[i].start + host->temps[i].length;
        }
    }
    buffer_append(&profile.rules, rules + next);
    seatbelt_add_grants(&profile, widening->sandbox.grants);
    copy_arguments(host, 0, host->options, argv);
    return seatbelt_add_options(&profile, argv, err);
}

/* The host's runner supports one root, so mrw's runner, which has the same flags, replaces it. */
static int widen_windows_acl(const struct widen_context *widening, struct string_list *argv,
                             struct error *err)
{
    const struct host_command *host = widening->host;
    const struct grants *grants = widening->sandbox.grants;
    if (windows_acl_check_grants(grants, err) < 0)
        return -1;
    if (grants->allows.count == 0)
        copy_arguments(host, 0, host->options, argv);
    else if (windows_acl_add_runner(&widening->sandbox, argv, err) < 0)
        return -1;
    copy_arguments(host, host->options, host->separator, argv);
    windows_acl_add_roots(grants, argv);
    return 0;
}

static const char HOST_GAP[] = "only the host's options restrict sockets and terminal input";

static void add_bwrap_gaps(const struct sandbox_config *sandbox, struct string_list *gaps)
{
    bwrap_add_gaps(sandbox, gaps);
    strlist_add(gaps, HOST_GAP);
    if (getuid() == 0 && sandbox->grants->denies.count == 0)
        strlist_add(gaps, "root keeps its capabilities, and can undo the mounts");
}

static void add_landlock_gaps(const struct sandbox_config *, struct string_list *gaps)
{
    STRLIST_ADD(gaps, "modes, owners, times and attributes can be changed anywhere",
                "a root that is replaced by a symlink before the launcher starts is followed",
                HOST_GAP);
}

/* Describes the host's landlock-run, not mrw's landlock provider. */
static const struct provider landlock_run = {
    .name = "landlock",
    .denial_signatures = (const char *const[]){"permission denied", nullptr},
    .failure_signatures = (const char *const[]){"landlock-run: ", nullptr},
    .failure_status = 125,
};

static const struct {
    const struct provider *provider;
    /* Appends the arguments before the "--". */
    int (*build_argv)(const struct widen_context *widening, struct string_list *argv,
                      struct error *err);
    void (*add_gaps)(const struct sandbox_config *sandbox, struct string_list *gaps);
} DIALECTS[] = {
    [DIALECT_BWRAP] = {&provider_bwrap, widen_bwrap, add_bwrap_gaps},
    [DIALECT_LANDLOCK] = {&landlock_run, widen_landlock, add_landlock_gaps},
    [DIALECT_SEATBELT] = {&provider_seatbelt, widen_seatbelt, seatbelt_add_gaps},
    [DIALECT_WINDOWS_ACL] = {&provider_windows_acl, widen_windows_acl, windows_acl_add_gaps},
};

static void add_notice(struct command_line *line, const char *notice)
{
    buffer_printf(&line->notice, "%s%s", line->notice.length ? "; " : "", notice);
}

/* Another workspace has different denies, and must not receive this workspace's roots. */
static int check_workspace(const struct host_command *host, const struct config *config,
                           struct error *err)
{
    char path[PATH_MAX];
    if (!host->workspace ||
        (path_resolve(path, host->workspace, true) == 0 && strcmp(path, config->primary) == 0))
        return 0;
    fail(err, MRW_E_DIALECT_UNRECOGNIZED, "the command line is for the workspace %s, not %s",
         host->workspace, config->primary);
    return hint(err, "specify the matching workspace: mrw -w %s widen -- ...",
                QUOTED(host->workspace));
}

/* Returns a denied path that a grant of canonical `directory` would make writable, or nullptr. */
static const char *find_exposed_path(const struct policy *policy, const char *directory)
{
    for (size_t i = 0; i < policy->rule_count; i++)
        if (policy->rules[i].effect == EFFECT_DENY &&
            path_overlaps(policy->rules[i].path, directory) &&
            rule_is_active(policy, &policy->rules[i]))
            return policy->rules[i].path;
    return find_state_directory(&policy->config->user_dirs, directory, path_is_within);
}

/* As in the policy, a temp directory that contains a deny is removed entirely. If the workspace has
 * no rules, the command line is not modified, and only a notice is added. */
static int check_temp_grant(struct widen_context *widening, size_t index, struct command_line *line,
                            struct error *err)
{
    const struct grants *grants = widening->sandbox.grants;
    const char *path = widening->host->temps[index].path;
    char temp[PATH_MAX];
    if (path_resolve(temp, path, true) < 0)
        return fail_errno(err, "cannot resolve %s", path);

    const char *exposed = find_exposed_path(grants->policy, temp);
    widening->temp_removed[index] = exposed && config_has_rules(grants->policy->config);
    if (!widening->temp_removed[index] && !grants_allow_write(grants, temp))
        strlist_printf(&line->gaps, "the host grants %s, which the policy does not", ESCAPED(temp));
    if (exposed) {
        struct error notice;
        error_set(&notice, MRW_OK, "the host's grant of %s %s %s", temp,
                  widening->temp_removed[index] ? "is omitted because it exposes" : "exposes",
                  exposed);
        add_notice(line, notice.message);
    }
    return 0;
}

/* Appends the outermost allows of `all` to `added`, except the primary, temp directories and
 * devices, which only the host grants. */
static void select_added_allows(const struct grant_list *all, struct grant_list *added,
                                struct arena *arena)
{
    const char *outer = nullptr;
    for (size_t i = 0; i < all->count; i++) {
        struct grant allow = all->items[i];
        bool is_added =
            allow.kind == RULE_ROOT || allow.kind == RULE_ALLOWANCE || allow.kind == RULE_GIT_DIR;
        if ((!is_added && allow.kind != RULE_PRIMARY) ||
            (outer && path_is_within(allow.path, outer)))
            continue;
        outer = allow.path;
        allow.nested = false;
        if (is_added)
            ARENA_APPEND(arena, added->items, added->count, allow);
    }
}

static int rewrite_options(struct widen_context widening, struct string_list *argv,
                           struct error *err)
{
    const struct host_command *host = widening.host;
    const struct grants *grants = widening.sandbox.grants;
    const char *primary = grants->policy->config->primary;
    if (check_workspace(host, grants->policy->config, err) < 0)
        return -1;
    if (host->mode == MRW_MODE_WORKSPACE_WRITE && !grants_allow_write(grants, primary)) {
        fail_unavailable(err, "the host grants %s, which the policy does not", primary);
        return hint(err, "show the cause: mrw check %s", QUOTED(primary));
    }

    AUTO_ARENA struct arena arena = {};
    struct grants added = *grants;
    added.allows = (struct grant_list){};
    select_added_allows(&grants->allows, &added.allows, &arena);
    widening.sandbox.grants = &added;
    if (arena.failed)
        return fail_memory(err);
    return DIALECTS[host->dialect].build_argv(&widening, argv, err);
}

int widen_command(const struct host_command *host, const struct sandbox_config *sandbox,
                  struct command_line *line, struct error *err)
{
    const struct grants *grants = sandbox->grants;
    line->provider = DIALECTS[host->dialect].provider;
    DIALECTS[host->dialect].add_gaps(sandbox, &line->gaps);
    if (grants->notice)
        add_notice(line, grants->notice);

    struct widen_context widening = {.host = host, .sandbox = *sandbox};
    for (size_t i = 0; i < host->temp_count; i++)
        if (check_temp_grant(&widening, i, line, err) < 0)
            return -1;

    if (!config_has_rules(grants->policy->config)) {
        struct error mismatch;
        if (check_workspace(host, grants->policy->config, &mismatch) < 0)
            add_notice(line, mismatch.message);
        copy_arguments(host, 0, host->separator, &line->argv);
    } else if (rewrite_options(widening, &line->argv, err) < 0) {
        return -1;
    }
    strlist_add_all(&line->argv, host->argv + host->separator);
    return 0;
}
