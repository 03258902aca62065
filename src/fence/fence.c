#include "fence/fence.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/os.h"
#include "base/path.h"
#include "config/path_info.h"
#include "fence/fd_metadata.h"
#include "fence/parent_directory.h"

static int open_resolved(const struct policy *policy, const char *path, int flags, mode_t mode,
                         struct error *err)
{
    /* With these flags, open(2) does not follow a symlink in the last component. */
    bool nofollow = (flags & O_NOFOLLOW) || ((flags & O_CREAT) && (flags & O_EXCL));
    /* A trailing slash requires a directory, and resolution removes the slash. */
    int directory_flag = *path_get_name(path) ? 0 : O_DIRECTORY;
    struct access_decision decision;

    if (directory_flag && (flags & O_CREAT)) {
        errno = EISDIR;
        return fail_errno(err, "cannot open %s", path);
    }
    for (int attempt = 0; attempt < RESOLVE_ATTEMPTS_MAX; attempt++) {
        if (fence_check_resolved(policy, path, !nofollow, ACCESS_CONTENT, &decision, err) < 0)
            return -1;
        int fd = os_open_nofollow(decision.path, flags | directory_flag, mode);
        if (fd >= 0)
            return fd;
        if (errno != ELOOP)
            break;
    }
    return fail_errno(err, "cannot open %s", decision.path);
}

int fence_open(const struct policy *policy, const char *path, int flags, mode_t mode,
               struct error *err)
{
    char buffer[PATH_MAX];

    path = fence_make_absolute(policy->config->primary, path, buffer, err);
    if (!path)
        return -1;
    /* The host must not acquire a controlling terminal. */
    if (!(flags & OS_OPEN_PATH))
        flags |= O_NOCTTY;

    int fd = fence_check_lexical(policy, path) ? os_open_nofollow(path, flags, mode) : -1;
    if (fd >= 0)
        return fd;
    int stream = policy_get_stream_fd(policy, path);
    if (stream < 0)
        return open_resolved(policy, path, flags, mode, err);
    fd = fcntl(stream, F_DUPFD_CLOEXEC, 0);
    return fd < 0 ? fail_errno(err, "cannot open %s", path) : fd;
}

/* Fails if `path` ends in a slash, which resolution removes, and `entry` is not a directory. */
static int check_trailing_slash(const char *path, const struct fence_target *entry,
                                struct error *err)
{
    struct stat status;

    if (*path_get_name(path) ||
        fstatat(entry->parent, entry->name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        S_ISDIR(status.st_mode))
        return 0;
    fail(err, MRW_E_NOT_A_DIRECTORY, "%s ends in a slash, but %s is not a directory", path,
         entry->decision.path);
    return hint(err, "remove the trailing slash");
}

/* Like rm and mv, rejects a `path` whose last component is "." or "..". */
static int open_entry(struct fence_target *target, const struct policy *policy, const char *path,
                      struct error *err)
{
    size_t end = path ? strlen(path) : 0;

    while (end > 0 && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start > 0 && path[start - 1] == '.')
        start--;
    if (end > start && end - start <= 2 && (start == 0 || path[start - 1] == '/')) {
        fail(err, MRW_E_USAGE, "%s ends in . or ..", path);
        return hint(err, "specify the directory by its name");
    }
    if (target_open(target, policy, path, ACCESS_ENTRY, 0, err) < 0)
        return -1;
    return check_trailing_slash(path, target, err);
}

static bool is_writable_directory(const struct policy *policy, const char *path)
{
    struct access_decision decision;
    return fence_check(policy, path, &decision, nullptr) == 0 &&
           is_canonical_directory(decision.path);
}

int fence_mkdir(const struct policy *policy, const char *path, mode_t mode, unsigned flags,
                struct error *err)
{
    DECLARE_TARGET(target);
    bool parents = flags & MRW_PARENTS;

    if (parents && is_writable_directory(policy, path))
        return 0;
    if (target_open(&target, policy, path, ACCESS_ENTRY, flags, err) < 0 ||
        (parents && check_root_exists(policy->config, target.decision.path, err) < 0))
        return -1;
    if (mkdirat(target.parent, target.name, mode) == 0)
        return 0;
    fail_errno(err, "cannot create the directory %s", target.decision.path);
    /* Another writer may have created it concurrently. */
    return parents && is_writable_directory(policy, path) ? 0 : -1;
}

int fence_rename(const struct policy *policy, const char *from, const char *to, struct error *err)
{
    DECLARE_TARGET(old);
    DECLARE_TARGET(new);

    if (open_entry(&old, policy, from, err) < 0 || open_entry(&new, policy, to, err) < 0 ||
        check_trailing_slash(to, &old, err) < 0)
        return -1;
    if (renameat(old.parent, old.name, new.parent, new.name) < 0)
        return fail_errno(err, "cannot rename %s to %s", old.decision.path, new.decision.path);
    return 0;
}

int fence_link(const struct policy *policy, const char *from, const char *to, struct error *err)
{
    DECLARE_TARGET(old);
    DECLARE_TARGET(new);

    /* The new link makes the file writable, so `from` must already be writable. */
    if (open_entry(&old, policy, from, err) < 0 || open_entry(&new, policy, to, err) < 0 ||
        check_trailing_slash(to, &old, err) < 0)
        return -1;
    if (linkat(old.parent, old.name, new.parent, new.name, 0) < 0)
        return fail_errno(err, "cannot link %s to %s", new.decision.path, old.decision.path);
    return 0;
}

int fence_symlink(const struct policy *policy, const char *target, const char *path,
                  struct error *err)
{
    DECLARE_TARGET(link);

    if (open_entry(&link, policy, path, err) < 0)
        return -1;
    if (symlinkat(target ? target : "", link.parent, link.name) < 0)
        return fail_errno(err, "cannot create the symlink %s", link.decision.path);
    return 0;
}

int fence_unlink(const struct policy *policy, const char *path, struct error *err)
{
    DECLARE_TARGET(target);
    struct stat status;

    if (open_entry(&target, policy, path, err) < 0)
        return -1;
    if (fstatat(target.parent, target.name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        unlinkat(target.parent, target.name, S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0) < 0)
        return fail_errno(err, "cannot remove %s", target.decision.path);
    return 0;
}

/* A directory that contains a deny is pinned, so checking `path` covers the whole tree. */
int fence_remove_tree(const struct policy *policy, const char *path, struct error *err)
{
    DECLARE_TARGET(target);

    if (open_entry(&target, policy, path, err) < 0)
        return -1;
    if (remove_tree_at(target.parent, target.name) == 0)
        return 0;
    if (errno == ELOOP)
        return fail(err, MRW_E_TOO_LARGE, "%s is more than %d directories deep",
                    target.decision.path, TREE_DEPTH_MAX);
    return fail_errno(err, "cannot remove all of %s", target.decision.path);
}

int fence_chmod(const struct policy *policy, const char *path, mode_t mode, struct error *err)
{
    DECLARE_TARGET(target);
    char buffer[PATH_MAX];

    /* Unlike fchmodat(AT_SYMLINK_NOFOLLOW) before glibc 2.39, this works without /proc. */
    const char *absolute = fence_make_absolute(policy->config->primary, path, buffer, nullptr);
    if (absolute && fence_check_lexical(policy, absolute)) {
        AUTO_CLOSE int fd = os_open_nofollow(absolute, OS_OPEN_PATH, 0);
        if (fd >= 0 && chmod_path_fd(fd, mode) == 0)
            return 0;
    }
    if (target_open(&target, policy, path, ACCESS_METADATA, 0, err) < 0)
        return -1;
    if (fchmodat(target.parent, target.name, mode, AT_SYMLINK_NOFOLLOW) < 0)
        return fail_errno(err, "cannot change the mode of %s", target.decision.path);
    return 0;
}

int fence_touch(const struct policy *policy, const char *path, struct error *err)
{
    DECLARE_TARGET(target);

    if (target_open(&target, policy, path, ACCESS_METADATA, 0, err) < 0)
        return -1;
    if (utimensat(target.parent, target.name, nullptr, AT_SYMLINK_NOFOLLOW) < 0)
        return fail_errno(err, "cannot set the times of %s", target.decision.path);
    return 0;
}
