/* Encodes the spec of a launch: see spec.h. */
#include "sandbox/instance/spec.h"

#include <inttypes.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/os.h"
#include "sandbox/linux/capabilities.h"
#include "sandbox/linux/landlock_ruleset.h"
#include "sandbox/masked_paths.h"
#include "sandbox/supervisor/supervisor.h"

static void add_item(struct string_buffer *spec, enum spec_tag tag, const char *value)
{
    buffer_append_n(spec, &tag, 1);
    buffer_append_n(spec, value, strlen(value) + 1);
}

/* An instance shows the mounts of the launch that started it, and its supervisor inherits that
 * launch's credentials and restrictions. The status of "/" is much cheaper to read than /proc: its
 * mount id identifies the mount namespace, its owner as seen from here distinguishes user
 * namespaces, and its mtime changes with the entries that the instance's root directory copies. */
static int add_environment(struct string_buffer *spec, struct error *err)
{
    struct statx root;
    char user_namespace[32] = ""; /* only for root, for whom the owner may look the same */
    bool is_privileged = has_capability(CAP_SYS_ADMIN);
    AUTO_FREE gid_t *groups = malloc(NGROUPS_MAX * sizeof *groups);
    if (!groups)
        return fail_memory(err);
    int group_count = getgroups(NGROUPS_MAX, groups);
    if (group_count < 0 || statx(AT_FDCWD, "/", 0, STATX_BASIC_STATS | STATX_MNT_ID, &root) < 0 ||
        (is_privileged &&
         readlink("/proc/self/ns/user", user_namespace, sizeof user_namespace - 1) < 0))
        return fail_unavailable_errno(err, "cannot identify the namespaces of this process");

    buffer_printf(spec, "%c" MRW_VERSION " %llx %llx %llx.%x %u %s %d%d %u %u", SPEC_ENVIRONMENT,
                  root.stx_mnt_id, root.stx_ino, root.stx_mtime.tv_sec, root.stx_mtime.tv_nsec,
                  root.stx_uid, user_namespace, prctl(PR_GET_SECCOMP),
                  prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0), geteuid(), getegid());
    for (int i = 0; i < group_count; i++)
        buffer_printf(spec, ",%u", groups[i]);
    static const int resources[] = {RLIMIT_RSS, SUPERVISOR_RESOURCES};
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        struct rlimit limit = {};
        getrlimit(resources[i], &limit);
        buffer_printf(spec, " %jx", (uintmax_t)limit.rlim_max);
    }
    buffer_append_n(spec, "", 1);
    return 0;
}

static int add_masks(const struct grants *grants, struct string_buffer *spec, struct error *err)
{
    AUTO_STRING_LIST struct string_list sockets = {}, files = {};
    if (list_root_owned_ssh_files(grants, &files, err) < 0 ||
        (landlock_get_abi() < ABI_PATH_SOCKETS && list_denied_sockets(grants, &sockets, err) < 0))
        return -1;

    for (size_t i = 0; i < sockets.count; i++)
        add_item(spec, SPEC_MASKED_SOCKET, sockets.items[i]);
    for (size_t i = 0; i < files.count; i++) {
        struct stat status = {};
        stat(files.items[i], &status);
        add_item(spec, SPEC_COPIED_FILE, files.items[i]);
        buffer_printf(spec, "%c%" PRIx64 "%c", SPEC_ENVIRONMENT, hash_file_status(&status), '\0');
    }
    return 0;
}

static void add_workspace_layer(const struct policy *policy, struct string_buffer *spec)
{
    add_item(spec, SPEC_WORKSPACE, policy->config->primary);
    add_item(spec, SPEC_MODE, mode_get_name(policy->mode));
    if (policy->tool)
        add_item(spec, SPEC_TOOL, policy->tool);
    for (struct record_iterator it = {}; config_next_record(policy->config, &it);)
        if (it.record->transient)
            add_item(spec,
                     it.kind == MRW_KIND_ALLOWANCE ? SPEC_EXTRA_ALLOWANCE
                     : it.record->file             ? SPEC_EXTRA_PROTECTED_FILE
                                                   : SPEC_EXTRA_PROTECTED,
                     it.record->recorded_path);
}

static void add_grants(struct string_buffer *spec, enum spec_tag tag, const struct grant_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        add_item(spec, tag, list->items[i].path);
}

int spec_encode(const struct sandbox_config *sandbox, enum nesting_kind nesting,
                struct string_buffer *spec, struct error *err)
{
    const struct grants *grants = sandbox->grants;
    /* Without Landlock, the commands of an instance can trace each other. */
    if (sandbox->flags & MRW_NO_NETWORK)
        add_item(spec, SPEC_ENVIRONMENT, "no-network");
    if ((nesting == NOT_IN_INSTANCE && add_environment(spec, err) < 0) ||
        add_masks(grants, spec, err) < 0)
        return -1;
    if (nesting == NESTED_OTHER_STATE_DIR) {
        add_item(spec, SPEC_FIXED, "");
        add_grants(spec, SPEC_FIXED_ALLOW, &grants->allows);
        add_grants(spec, SPEC_FIXED_DENY, &grants->denies);
        add_grants(spec, SPEC_FIXED_PIN, &grants->pins);
    } else {
        add_workspace_layer(grants->policy, spec);
        for (char *const *name = sandbox->settings_names; name && *name; name++)
            add_item(spec, SPEC_SETTINGS_NAME, *name);
    }
    return spec->failed ? fail_memory(err) : 0;
}
