/* An in-process provider is tried without a probe, which would cost as much as the launch. */
#include "sandbox/providers/launch.h"

#include "client/client.h"
#include "sandbox/environment.h"
#include "sandbox/process/spawn.h"
#include "sandbox/providers/providers.h"

struct launch {
    bool is_spawn;
    struct sandbox_config sandbox;
    struct child child;
    struct launch_record record;
    struct string_list environment;
    struct string_list argv; /* the runner's, if there is one */
    int status;              /* the result of child_find_executable() */
};

static void launch_clear(struct launch *launch)
{
    launch_record_clear(&launch->record);
    strlist_clear(&launch->environment);
    strlist_clear(&launch->argv);
    fd_list_clear(&launch->child.inherited);
}

static int launch_prepare(struct launch *launch, const struct sandbox_config *sandbox,
                          const char *name, const struct command_spec *command, struct error *err)
{
    if (!command->argv || !command->argv[0])
        return fail(err, MRW_E_USAGE, "the command's argv is empty");
    if (!provider_is_auto(name) && !provider_find(name, err))
        return -1;
    if (environment_build(sandbox->grants, command->envp ?: environ, command->variables,
                          &launch->environment, err) < 0)
        return -1;
    launch->sandbox = *sandbox;
    launch->sandbox.direct = true;
    launch->sandbox.cwd = launch->child.cwd;
    launch->sandbox.environment = &launch->environment;
    launch->child.record = &launch->record;
    launch->child.config_fd = command->config_fd;
    launch->child.argv = command->argv;
    launch->child.envp = launch->environment.items;
    return 0;
}

/* Prepends the provider's runner to the command. */
static int prepend_runner(const struct provider *provider, struct launch *launch, struct error *err)
{
    static char *const empty_environment[] = {nullptr};
    const struct sandbox_config *sandbox = &launch->sandbox;
    if (provider->probe(sandbox, err) < 0 ||
        provider_check_enforcement(provider, &launch->sandbox, nullptr, err) < 0)
        return -1;
    /* A runner would report a missing command with its own exit status. */
    launch->status = child_find_executable(&launch->child, err);
    if (launch->status != 0)
        return PROVIDER_FATAL;
    int result = provider->build_launch
                     ? provider->build_launch(sandbox, &launch->argv, &launch->child.inherited, err)
                     : provider->build_argv(sandbox, &launch->argv, err);
    if (result < 0)
        return PROVIDER_FATAL;
    strlist_add_all(&launch->argv, launch->child.argv);
    if (launch->argv.arena.failed || launch->child.inherited.arena.failed)
        return fail_memory(err);
    launch->child.argv = launch->argv.items;
    launch->child.envp = launch->environment.items ?: empty_environment;
    return 0;
}

/* With `is_spawn`, the child registers itself. */
static int record_launch(const struct provider *provider, struct launch *launch, struct error *err)
{
    if (launch_record_build(&launch->record, &launch->sandbox, provider, err) < 0)
        return -1;
    return launch->is_spawn ? 0 : child_register(&launch->child, err);
}

/* With `is_spawn`, returns the child's pid. Otherwise prepares this process for child_exec(). */
static int try_provider(const struct provider *provider, void *context, struct error *err)
{
    struct launch *launch = context;
    if (record_launch(provider, launch, err) < 0)
        return PROVIDER_FATAL;
    if (provider == &provider_none)
        return launch->is_spawn ? child_start(&launch->child, nullptr, nullptr, err) : 0;
    if (provider->confine_self) {
        if (provider_check_enforcement(provider, &launch->sandbox, nullptr, err) < 0)
            return -1;
        int result = launch->is_spawn ? provider->spawn_child(&launch->sandbox, &launch->child, err)
                                      : provider->confine_self(&launch->sandbox, err);
        if (result != PROVIDER_NEEDS_RUNNER)
            return result;
    }
    int result = prepend_runner(provider, launch, err);
    if (result < 0 || !launch->is_spawn)
        return result;
    return child_start(&launch->child, nullptr, nullptr, err);
}

static int start_launch(struct launch *launch, const char *name, struct error *err)
{
    return sandbox_is_unconfined(&launch->sandbox) ? try_provider(&provider_none, launch, err)
                                                   : providers_try(name, try_provider, launch, err);
}

static int try_exec(const struct sandbox_config *sandbox, const char *name,
                    const struct command_spec *command, struct error *err)
{
    CLEANUP(launch_clear) struct launch launch = {};
    if (launch_prepare(&launch, sandbox, name, command, err) < 0)
        return STATUS_SANDBOX_FAILED;
    if (start_launch(&launch, name, err) < 0)
        return launch.status ? launch.status : STATUS_SANDBOX_FAILED;
    int status = child_exec(&launch.child, err);
    return launch.argv.count > 0 ? STATUS_SANDBOX_FAILED : status;
}

/* Calls try_exec() with the daemon's current records, and the transient records of `sandbox`. */
static int refetch_and_exec(struct sandbox_config sandbox, const char *name,
                            struct command_spec command, struct error *err)
{
    const struct policy *old = sandbox.grants->policy;
    const mrw_options options = {.state_dir = old->config->user_dirs.state_dir};
    AUTO_CLIENT struct client *client = client_new(&options, err);
    AUTO_CONFIG struct config *config =
        client ? client_fetch_config(client, old->config->primary, nullptr, err) : nullptr;
    if (!config)
        return STATUS_SANDBOX_FAILED;
    for (struct record_iterator it = {}; config_next_record(old->config, &it);) {
        if (it.record->transient && !config_append_record(config, it.kind, it.record)) {
            fail_memory(err);
            return STATUS_SANDBOX_FAILED;
        }
    }

    AUTO_POLICY struct policy *policy =
        policy_new(config, &(mrw_caller){old->mode, old->tool}, err);
    AUTO_GRANTS struct grants grants = {};
    if (!policy || grants_compute(policy, &grants, err) < 0)
        return STATUS_SANDBOX_FAILED;
    AUTO_CLOSE int config_fd = client_dup_config_fd(client);
    sandbox.grants = &grants;
    command.config_fd = config_fd;
    return try_exec(&sandbox, name, &command, err);
}

int sandbox_exec(const struct sandbox_config *sandbox, const char *name,
                 const struct command_spec *command, struct error *err)
{
    ENSURE_ERROR(err);
    int status = try_exec(sandbox, name, command, err);
    for (int attempt = 1; err->code == MRW_E_STALE && attempt < LAUNCH_ATTEMPTS_MAX; attempt++)
        status = refetch_and_exec(*sandbox, name, *command, err);
    return status;
}

pid_t sandbox_spawn(const struct sandbox_config *sandbox, const char *name,
                    const struct command_spec *command, const char *cwd, const int *stdio,
                    struct error *err)
{
    CLEANUP(launch_clear) struct launch launch = {.is_spawn = true, .child.cwd = cwd};
    launch.child.stdio = stdio;
    if (launch_prepare(&launch, sandbox, name, command, err) < 0)
        return -1;
    pid_t pid = start_launch(&launch, name, err);
    return pid < 0 ? -1 : pid;
}
