#include "parity/limitations.h"

#include "parity/test_case.h"

/* Returns the documented reason why a running command does not obey a live change, or nullptr. */
static const char *find_frozen_limitation(const struct change_outcome *change,
                                          const struct test_result *result, int error)
{
    /* No live change affects a peer in another directory, so a denied one must stay denied. */
    const struct test_path *peer =
        get_peer_test_path(result->scenario, result->test_path, result->operation);
    if (!change || (peer != result->test_path && !peer->writable[result->mode]) ||
        (error != 0 && !is_denial_errno(error)))
        return nullptr;
    if (change->is_on_disk)
        return "a running command's grants do not follow a change on disk";
    if (!change->names_command)
        return nullptr;
    if (error != 0)
        return "a running command gains no grant, and the mutation named it";
    return change->is_incomplete
               ? "a running command keeps its grant, and the mutation failed and named it"
               : nullptr;
}

/* Returns the documented limitation that explains EXDEV, or nullptr. */
static const char *find_rename_limitation(const struct enforcer *enforcer,
                                          const struct test_result *result)
{
    struct provider_limitations limitations = get_provider_limitations(enforcer->name);
    const struct test_operation *operation = result->operation;
    bool crosses_roots =
        get_peer_test_path(result->scenario, result->test_path, operation) != result->test_path;
    if (crosses_roots && limitations.uses_mounts)
        return "EXDEV: a rename or link cannot cross from one mount to another";
    if (crosses_roots && limitations.isolates_temp && result->test_path->shared_temp &&
        operation->entry != NO_ENTRY)
        return "EXDEV: a rename or link cannot cross from a shared temp directory into a root";
    if (crosses_roots && limitations.isolates_temp_directories && result->test_path->shared_temp &&
        operation->entry == TREE)
        return "EXDEV: a directory cannot be renamed from a shared temp directory into a root";
    if ((crosses_roots || operation->peer == SUBDIRECTORY) && enforcer->provider->get_rename_gap)
        return enforcer->provider->get_rename_gap();
    return nullptr;
}

const char *find_limitation(const struct enforcer *enforcer,
                            const struct change_outcome *frozen_change,
                            const struct test_result *result, int error)
{
    if (!enforcer->provider)
        return nullptr;
    const char *reason = error == EXDEV ? find_rename_limitation(enforcer, result) : nullptr;
    if (reason || (reason = find_frozen_limitation(frozen_change, result, error)))
        return reason;
    if (error == EACCES && result->operation->action == ACTION_OPEN_TRUNCATE &&
        get_provider_limitations(enforcer->name).denies_truncate)
        return "before Landlock 3, O_TRUNC without write access is always denied";
    return nullptr;
}
