#include "fence/parent_directory.h"

#include <mrw/fence.h>
#include <string.h>
#include <sys/file.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/open_nofollow.h"
#include "base/os.h"
#include "base/path.h"
#include "config/path_info.h"

constexpr int LOCK_TIMEOUT_MS = 10000;

void target_close(struct fence_target *target)
{
    /* close() does not release the lock while a forked child of the host shares the descriptor. */
    if (target->lock >= 0)
        flock(target->lock, LOCK_UN);
    close_fd(&target->lock);
    close_fd(&target->parent);
}

/* Locks the directory, because a rename replaces the file and a lock file would be left behind. Any
 * process can take the lock, so the wait has a timeout. */
int target_lock(struct fence_target *target, struct error *err)
{
    if (target->lock >= 0)
        return 0;
    target->lock = openat(target->parent, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (target->lock >= 0 &&
        lock_file_until(target->lock, get_monotonic_ms() + LOCK_TIMEOUT_MS) == 0)
        return 0;
    if (errno != EWOULDBLOCK)
        return fail_errno(err, "cannot lock the directory of %s", target->decision.path);
    fail(err, MRW_E_UNRESPONSIVE,
         "another process has held a lock on the directory of %s for %d seconds",
         target->decision.path, LOCK_TIMEOUT_MS / 1000);
    return hint(err, "retry after the process releases the lock");
}

static int open_parent(struct fence_target *target)
{
    const char *path = target->decision.path;

    target->name = path[1] ? path_get_name(path) : ".";
    target->parent = os_open_parent_nofollow(path, OS_OPEN_DIRECTORY);
    return target->parent;
}

int check_root_exists(const struct config *config, const char *path, struct error *err)
{
    const struct record_list *roots = &config->lists[MRW_KIND_ROOT];
    const char *root = path_is_within(path, config->primary) ? config->primary : nullptr;

    for (size_t i = 0; !root && i < roots->count; i++)
        if (path_is_within(path, record_get_path(&roots->items[i])))
            root = record_get_path(&roots->items[i]);
    if (!root || is_canonical_directory(root))
        return 0;
    fail(err, MRW_E_MISSING, "the root %s is missing, and is not recreated implicitly", root);
    return hint(err, "restore the root, or remove it: mrw remove %s", QUOTED(root));
}

/* Checks ACCESS_ENTRY for each directory that it creates, outermost first. */
static int create_ancestors(const struct policy *policy, const char *path, struct error *err)
{
    struct access_decision ancestor;

    if (check_root_exists(policy->config, path, err) < 0)
        return -1;
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        path_copy(ancestor.path, path);
        ancestor.path[slash - path] = '\0';
        if (is_canonical_directory(ancestor.path))
            continue;
        if (errno != ENOENT)
            return 0; /* open_parent() will report the error. */
        if (fence_check_canonical(policy, ancestor.path, ACCESS_ENTRY, &ancestor, err) < 0)
            return -1;
        AUTO_CLOSE int parent = os_open_parent_nofollow(ancestor.path, OS_OPEN_DIRECTORY);
        if ((parent < 0 || mkdirat(parent, path_get_name(ancestor.path), 0777) < 0) &&
            errno != EEXIST && errno != ELOOP)
            return fail_errno(err, "cannot create the directory %s", ancestor.path);
    }
    return 0;
}

int target_open(struct fence_target *target, const struct policy *policy, const char *path,
                enum access_kind kind, unsigned flags, struct error *err)
{
    char buffer[PATH_MAX];

    path = fence_make_absolute(policy->config->primary, path, buffer, err);
    if (!path)
        return -1;

    for (int attempt = 0; attempt < RESOLVE_ATTEMPTS_MAX; attempt++) {
        if (fence_check_resolved(policy, path, kind != ACCESS_ENTRY, kind, &target->decision, err) <
            0)
            return -1;
        if (open_parent(target) >= 0)
            return 0;
        if (errno == ENOENT && (flags & MRW_PARENTS)) {
            if (create_ancestors(policy, target->decision.path, err) < 0)
                return -1;
            if (open_parent(target) >= 0)
                return 0;
        }
        if (errno != ELOOP)
            break;
    }
    return fail_errno(err, "cannot open the directory of %s", target->decision.path);
}
