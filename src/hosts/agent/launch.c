/* The state directory and the agent's settings are appended to a copy of the workspace's records,
 * as an allowance and as protected paths, so that the policy makes every access decision. */
#include "hosts/agent/launch.h"

#include "base/escape.h"
#include "base/path.h"
#include "config/transient_record.h"
#include "fence/access_check.h"
#include "hosts/agent/context_file.h"
#include "lib/context.h"

/* Protects the file or directory that each of `paths` resolves to. Skips those for which the result
 * of fence_allows() differs from `is_writable`. */
static int protect_paths(struct agent_launch *launch, const struct policy *policy,
                         const struct string_list *paths, bool is_writable, struct error *err)
{
    for (size_t i = 0; i < paths->count; i++) {
        char *path = paths->items[i], canonical[PATH_MAX];
        int result = fence_allows(policy, path) == is_writable
                         ? config_protect_existing(launch->config, path, err)
                         : 0;
        if (result < 0)
            return -1;
        if (result > 0 && is_writable && path_resolve(canonical, path, true) == 0)
            strlist_printf(&launch->notices, "the agent can add to its own settings in %s",
                           canonical);
    }
    return paths->arena.failed ? fail_memory(err) : 0;
}

/* Appends each settings file of `project` to `launch->project_settings`, and the paths that protect
 * it to `paths`. */
static void add_project_settings(struct agent_launch *launch, const char *project,
                                 struct string_list *paths)
{
    const struct string_list *names = &launch->state.profile->project_settings;
    for (size_t i = 0; i < names->count; i++) {
        char file[PATH_MAX];
        list_settings_paths(project, names->items[i], paths);
        if (path_join(file, project, names->items[i]) == 0)
            strlist_add(&launch->project_settings, file);
    }
}

static int select_provider(struct agent_launch *launch, const struct launch_request *request,
                           struct error *err)
{
    provider_choice_clear(&launch->selection);
    grants_clear(&launch->grants);
    policy_freep(&launch->policy);
    launch->policy = policy_new(launch->config, &request->caller, err);
    if (!launch->policy || grants_compute(launch->policy, &launch->grants, err) < 0)
        return -1;
    if (sandbox_is_unconfined(&launch->sandbox))
        return 0;
    return sandbox_select(&launch->sandbox, request->sandbox.provider, &launch->selection, err);
}

/* User settings can be inside a root, for example as symlinks into a dotfiles repository, and must
 * be protected. Project settings are protected if the provider supports it. Otherwise the run
 * continues with a notice, since the agent can also modify the project's Makefile. */
static int configure_sandbox(struct agent_launch *launch, const struct launch_request *request,
                             const struct policy *policy, const struct string_list *project_paths,
                             struct error *err)
{
    ENSURE_ERROR(err);
    struct record *allowance =
        config_add_transient_record(launch->config, MRW_KIND_ALLOWANCE, launch->state.path);
    if (!allowance)
        return fail_memory(err);
    allowance->every_mode = true;
    if (request->caller.mode == MRW_MODE_DANGER_FULL_ACCESS || request->writable_settings)
        return select_provider(launch, request, err);

    struct record_list *protected = &launch->config->lists[MRW_KIND_PROTECTED];
    AUTO_STRING_LIST struct string_list user_paths = {};
    agent_state_list_sources(&launch->state, &user_paths);
    /* These have no effect until a root that contains them is added while the agent runs. */
    if (protect_paths(launch, policy, &user_paths, false, err) < 0)
        return -1;
    size_t stored_count = protected->count;
    if (protect_paths(launch, policy, &user_paths, true, err) < 0)
        return -1;
    size_t required_count = protected->count;
    if (required_count > stored_count)
        strlist_printf(&launch->notices,
                       "%s contains the agent's own settings, so it is read-only for this run; "
                       "--writable-settings makes it writable",
                       protected->items[stored_count].recorded_path);

    launch->sandbox.settings_names = launch->state.profile->project_settings.items;
    if (protect_paths(launch, policy, project_paths, true, err) < 0)
        return -1;
    int result = select_provider(launch, request, err);
    if (result < 0 && err->code == MRW_E_SANDBOX_UNAVAILABLE && protected->count > required_count) {
        strlist_printf(&launch->notices, "this provider cannot deny the agent write access to %s",
                       protected->items[required_count].recorded_path);
        protected->count = required_count;
        result = select_provider(launch, request, err);
    }
    if (result < 0 && err->code == MRW_E_SANDBOX_UNAVAILABLE && required_count > stored_count)
        hint(err,
             "%s contains the agent's own settings; --writable-settings leaves them unprotected",
             protected->items[stored_count].recorded_path);
    return result;
}

static int build_command(mrw_workspace *workspace, const struct launch_request *request,
                         const struct string_list *roots, struct agent_launch *launch,
                         struct error *err)
{
    AUTO_FREE char *topology = workspace_format_topology(workspace, &request->caller, err);
    AUTO_RESULT mrw_delivery *delivery =
        topology ? workspace_get_instructions(workspace, nullptr, err) : nullptr;
    if (!delivery)
        return -1;
    buffer_printf(&launch->context, "%s%s%s", topology, *delivery->text ? "\n" : "",
                  delivery->text);
    if (launch->context.failed)
        return fail_memory(err);

    const struct agent_profile *profile = request->profile;
    char context_file[PATH_MAX];
    if (path_join(context_file, launch->state.path, context_file_get_name(profile)) < 0)
        return fail_errno(err, "cannot resolve the context file in %s", launch->state.path);
    const char *values[PLACEHOLDER_COUNT] = {
        [PLACEHOLDER_PRIMARY] = launch->config->primary,
        [PLACEHOLDER_STATE] = launch->state.path,
        [PLACEHOLDER_CONTEXT] = launch->context.data ? launch->context.data : "",
        [PLACEHOLDER_CONTEXT_FILE] = context_file,
    };
    agent_profile_expand(&profile->command, values, &launch->argv);
    for (size_t i = 0; i < roots->count; i++) {
        values[PLACEHOLDER_ROOT] = roots->items[i];
        agent_profile_expand(&profile->root_arguments, values, &launch->argv);
    }
    agent_profile_expand(&profile->arguments, values, &launch->argv);
    strlist_add_all(&launch->argv, request->arguments);
    agent_profile_expand(&profile->environment, values, &launch->variables);
    return launch->argv.arena.failed || launch->variables.arena.failed ? fail_memory(err) : 0;
}

int agent_launch_prepare(mrw_workspace *workspace, const struct launch_request *request,
                         struct agent_launch *launch, struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};
    AUTO_RECORD_STATES struct record_states states = {};
    const char *executable = workspace_get_executable(workspace, err);
    if (!executable || workspace_get_policy(workspace, &request->caller, &ref, err) < 0 ||
        config_read_states(ref.config, &states, err) < 0 ||
        agent_state_create(&launch->state, request->profile, request->name, ref.config, err) < 0)
        return -1;
    launch->sandbox = (struct sandbox_config){
        .grants = &launch->grants, .flags = request->sandbox.flags, .direct = true};

    /* An agent reads the settings of its cwd, of each ancestor, and of each available root. */
    AUTO_STRING_LIST struct string_list roots = {}, project_paths = {};
    char directory[PATH_MAX];
    path_copy(directory, request->cwd);
    do
        add_project_settings(launch, directory, &project_paths);
    while (path_is_below(directory, ref.config->primary) && path_strip_name(directory));
    const struct record_list *records = &ref.config->lists[MRW_KIND_ROOT];
    for (size_t i = 0; i < records->count; i++) {
        if (states.lists[MRW_KIND_ROOT][i].state != MRW_STATE_AVAILABLE)
            continue;
        strlist_add(&roots, records->items[i].recorded_path);
        add_project_settings(launch, records->items[i].recorded_path, &project_paths);
    }

    launch->config = config_copy(ref.config);
    if (!launch->config)
        return fail_memory(err);
    launch->sandbox.executable = arena_copy(&launch->config->arena, executable);
    if (!launch->sandbox.executable || roots.arena.failed || launch->project_settings.arena.failed)
        return fail_memory(err);
    if (configure_sandbox(launch, request, ref.policy, &project_paths, err) < 0)
        return -1;
    if (!grants_allow_write(&launch->grants, launch->state.path)) {
        fail(err, MRW_E_DENIED, "this workspace may not write the agent's state directory %s",
             launch->state.path);
        return hint(err, "`mrw check %s` names the rule", QUOTED(launch->state.path));
    }
    if (launch->grants.notice)
        strlist_add(&launch->notices, launch->grants.notice);
    return build_command(workspace, request, &roots, launch, err);
}

void agent_launch_clear(struct agent_launch *launch)
{
    strlist_clear(&launch->project_settings);
    strlist_clear(&launch->notices);
    strlist_clear(&launch->variables);
    strlist_clear(&launch->argv);
    buffer_clear(&launch->context);
    provider_choice_clear(&launch->selection);
    grants_clear(&launch->grants);
    policy_freep(&launch->policy);
    config_freep(&launch->config);
}
