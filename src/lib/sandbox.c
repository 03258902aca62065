/* Implements include/mrw/sandbox.h. */
#include "lib/sandbox.h"

#include "lib/error.h"
#include "lib/workspace.h"
#include "protocol/config_codec.h"
#include "sandbox/providers/launch.h"
#include "sandbox/providers/providers.h"
#include "sandbox/sandbox.h"
#include "sandbox/widen/widen.h"

constexpr unsigned SANDBOX_FLAGS = MRW_NO_NETWORK | MRW_REQUIRE_FULL;

/* The host receives a pointer to `command`. */
struct owned_command {
    mrw_command command;
    struct command_line line;
};

/* Takes ownership of the contents of `line`. */
static mrw_command *create_command(struct command_line *line, struct error *err)
{
    static char *const no_gaps[] = {nullptr};
    bool ok = !line->argv.arena.failed && !line->gaps.arena.failed && !line->notice.failed;

    struct owned_command *owned = ok ? malloc(sizeof(*owned)) : nullptr;
    if (!owned)
        return fail_memory_null(err);
    owned->line = *line;
    owned->command = (mrw_command){
        .argv = line->argv.items,
        .provider = line->provider->name,
        .full = line->gaps.count == 0,
        .gaps = line->gaps.items ?: no_gaps,
        .denial_signatures = (char *const *)line->provider->denial_signatures,
        .failure_signatures = (char *const *)line->provider->failure_signatures,
        .failure_status = line->provider->failure_status,
        .notice = line->notice.data,
    };
    *line = (struct command_line){};
    return &owned->command;
}

void mrw_command_free(mrw_command *command)
{
    struct owned_command *owned = (struct owned_command *)command;

    if (owned)
        command_line_clear(&owned->line);
    free(owned);
}

/* A sandbox_config and the objects that it borrows. Zero-initialize it before use. */
struct owned_sandbox {
    struct policy_ref ref;
    struct grants grants;
    struct sandbox_config config;
};

static void owned_sandbox_clear(struct owned_sandbox *owned)
{
    grants_clear(&owned->grants);
    policy_ref_release(&owned->ref);
}

#define AUTO_OWNED_SANDBOX CLEANUP(owned_sandbox_clear)

static int owned_sandbox_init(mrw_workspace *workspace, const mrw_caller *caller,
                              struct owned_sandbox *owned, struct error *err)
{
    ENSURE_ERROR(err);

    if (workspace_get_policy(workspace, caller, &owned->ref, err) < 0 ||
        grants_compute(owned->ref.policy, &owned->grants, err) < 0)
        return -1;
    owned->config.grants = &owned->grants;
    /* Only some providers need the executable, and they report its absence. */
    owned->config.executable = workspace_get_executable(workspace, err);
    return !owned->config.executable && err->code == MRW_E_NO_MEMORY ? -1 : 0;
}

static int append_runner_argv(const struct sandbox_config *sandbox, const char *name,
                              struct command_line *line, struct error *err)
{
    AUTO_PROVIDER_CHOICE struct provider_choice selection = {};

    if (sandbox_is_unconfined(sandbox)) {
        line->provider = &provider_none;
        return provider_is_auto(name) || provider_find(name, err) ? 0 : -1;
    }
    if (sandbox_select(sandbox, name, &selection, err) < 0)
        return -1;
    line->provider = selection.provider;
    strlist_add_all(&line->gaps, selection.gaps.items);
    return selection.provider->build_argv(sandbox, &line->argv, err);
}

mrw_command *workspace_confine(mrw_workspace *workspace, const mrw_caller *caller,
                               mrw_sandbox_options options, char *const argv[], struct error *err)
{
    AUTO_OWNED_SANDBOX struct owned_sandbox owned = {.config.flags = options.flags};
    AUTO_COMMAND_LINE struct command_line line = {};

    if (!argv || !argv[0])
        return fail_null(err, MRW_E_USAGE, "the argv to confine is empty");
    if (check_flags("mrw_confine", options.flags, SANDBOX_FLAGS, err) < 0 ||
        owned_sandbox_init(workspace, caller, &owned, err) < 0 ||
        append_runner_argv(&owned.config, options.provider, &line, err) < 0)
        return nullptr;
    strlist_add_all(&line.argv, argv);
    if (owned.grants.notice)
        buffer_append(&line.notice, owned.grants.notice);
    return create_command(&line, err);
}

mrw_command *mrw_confine(mrw_workspace *workspace, const mrw_caller *caller,
                         const mrw_sandbox_options *options, char *const argv[], mrw_error **error)
{
    options = options ?: &(const mrw_sandbox_options){};
    RETURN_EXPORTED(workspace_confine(workspace, caller, *options, argv, &err));
}

mrw_command *workspace_widen(mrw_workspace *workspace, const char *tool, char *const argv[],
                             struct error *err)
{
    AUTO_HOST_COMMAND struct host_command host = {};
    AUTO_OWNED_SANDBOX struct owned_sandbox owned = {};
    AUTO_COMMAND_LINE struct command_line line = {};

    if (host_command_parse(argv ?: (char *[]){nullptr}, &host, err) < 0 ||
        owned_sandbox_init(workspace, &(mrw_caller){host.mode, tool}, &owned, err) < 0 ||
        widen_command(&host, &owned.config, &line, err) < 0)
        return nullptr;
    return create_command(&line, err);
}

mrw_command *mrw_widen(mrw_workspace *workspace, const char *tool, char *const argv[],
                       mrw_error **error)
{
    RETURN_EXPORTED(workspace_widen(workspace, tool, argv, &err));
}

static bool cache_config_json(struct spawn_cache *cache, const struct config *config)
{
    pthread_mutex_lock(&cache->lock);
    if (!cache->config_json) {
        AUTO_JSON cJSON *json = config_encode(config);
        struct string_buffer text = {};
        buffer_append_json(&text, json);
        cache->config_json = buffer_detach(&text);
    }
    bool cached = cache->config_json;
    pthread_mutex_unlock(&cache->lock);
    return cached;
}

static pid_t try_spawn(mrw_workspace *workspace, const mrw_caller *caller,
                       const mrw_spawn_options *options, char *const argv[], struct error *err)
{
    AUTO_OWNED_SANDBOX struct owned_sandbox owned = {.config.flags = options->sandbox.flags};

    if (check_flags("mrw_spawn", options->sandbox.flags, SANDBOX_FLAGS, err) < 0 ||
        owned_sandbox_init(workspace, caller, &owned, err) < 0)
        return -1;
    owned.config.cache = owned.ref.spawn_cache;
    if (!cache_config_json(owned.config.cache, owned.ref.config))
        return fail_memory(err);
    AUTO_CLOSE int config_fd = workspace_dup_config_fd(workspace, &owned.ref);
    struct command_spec command = {.argv = argv, .envp = options->envp, .config_fd = config_fd};
    return sandbox_spawn(&owned.config, options->sandbox.provider, &command, options->cwd,
                         options->stdio, err);
}

static pid_t spawn_confined(mrw_workspace *workspace, const mrw_caller *caller,
                            const mrw_spawn_options *options, char *const argv[], struct error *err)
{
    for (int attempt = 1;; attempt++) {
        pid_t pid = try_spawn(workspace, caller, options, argv, err);
        if (pid >= 0 || err->code != MRW_E_STALE || attempt == LAUNCH_ATTEMPTS_MAX)
            return pid;
    }
}

pid_t mrw_spawn(mrw_workspace *workspace, const mrw_caller *caller,
                const mrw_spawn_options *options, char *const argv[], mrw_error **error)
{
    options = options ?: &(const mrw_spawn_options){};
    RETURN_EXPORTED(spawn_confined(workspace, caller, options, argv, &err));
}
