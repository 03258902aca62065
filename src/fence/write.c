#include "fence/write.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/atomic_file.h"
#include "base/file.h"
#include "base/os.h"
#include "base/path.h"
#include "fence/fence.h"
#include "fence/parent_directory.h"

constexpr int TIMESTAMP_TIMEOUT_MS = 2500; /* above the coarsest timestamp resolution, FAT's */
constexpr int TIMESTAMP_RETRY_US = 1000;
constexpr int64_t NS_PER_SECOND = 1000000000;

/* Uses unsigned arithmetic, so that an out-of-range time wraps around. */
static int64_t to_nanoseconds(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * NS_PER_SECOND + time.tv_nsec);
}

void format_file_version(const struct stat *status, mrw_file_version *version)
{
    snprintf(version->text, sizeof(version->text), "%ju:%ju:%jd:%" PRId64 ":%" PRId64,
             (uintmax_t)status->st_dev, (uintmax_t)status->st_ino, (intmax_t)status->st_size,
             to_nanoseconds(os_get_mtime(status)), to_nanoseconds(os_get_ctime(status)));
}

int check_file_version(const struct stat *status, const char *expected, const char *path,
                       struct error *err)
{
    mrw_file_version version;

    format_file_version(status, &version);
    if (!expected || strcmp(expected, version.text) == 0)
        return 0;
    fail(err, MRW_E_STALE, "%s has changed since the expected version", path);
    return hint(err, "read the file again, then repeat the write");
}

int fence_stat_version(const char *primary, const char *path, mrw_file_version *version,
                       struct error *err)
{
    char buffer[PATH_MAX];
    struct stat status;

    path = fence_make_absolute(primary, path, buffer, err);
    if (!path)
        return -1;
    if (stat(path, &status) < 0)
        return fail_errno(err, "cannot stat %s", path);
    format_file_version(&status, version);
    return 0;
}

/* Returns 1 and sets `status` if the file exists, 0 if it does not, or -1 if the guard fails. */
static int check_guard(const struct fence_target *target, const mrw_write_options *options,
                       struct stat *status, struct error *err)
{
    const char *path = target->decision.path;

    if (fstatat(target->parent, target->name, status, AT_SYMLINK_NOFOLLOW) < 0) {
        if (errno != ENOENT)
            return fail_errno(err, "cannot write %s", path);
        if (!options->if_version)
            return 0;
        fail(err, MRW_E_STALE, "%s has been removed since the expected version", path);
        return hint(err, "to recreate the file, write it without a version");
    }
    if (!S_ISREG(status->st_mode))
        return fail(err, MRW_E_NOT_A_FILE, "%s is %s", path,
                    S_ISDIR(status->st_mode) ? "a directory" : "not a regular file");
    if (options->flags & MRW_CREATE_ONLY) {
        fail(err, MRW_E_EXISTS, "%s already exists", path);
        return hint(err, "read the file first, or specify another path");
    }
    return check_file_version(status, options->if_version, path, err) < 0 ? -1 : 1;
}

/* Inode numbers are reused and timestamps are coarse, so a version could otherwise repeat. */
static int advance_mtime(int fd, const struct stat *old)
{
    struct stat new;

    if (fstat(fd, &new) < 0)
        return -1;
    int64_t before = to_nanoseconds(os_get_mtime(old)), now = to_nanoseconds(os_get_mtime(&new));
    if (now > before || before > now + NS_PER_SECOND)
        return 0;
    struct timespec later = {.tv_sec = (before + 1) / NS_PER_SECOND,
                             .tv_nsec = (before + 1) % NS_PER_SECOND};
    return futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, later});
}

/* Makes the version unique after an in-place write. Only the owner may set an explicit time, so
 * this sets the current time until the ctime differs from that in `old`. */
static void advance_ctime(int fd, const struct stat *old)
{
    int64_t deadline = get_monotonic_ms() + TIMESTAMP_TIMEOUT_MS;
    struct stat new;

    while (fstat(fd, &new) == 0 &&
           to_nanoseconds(os_get_ctime(&new)) == to_nanoseconds(os_get_ctime(old)) &&
           get_monotonic_ms() < deadline && futimens(fd, nullptr) == 0)
        usleep(TIMESTAMP_RETRY_US);
}

static void store_new_version(int fd, const mrw_write_options *options)
{
    struct stat status;

    if (options->new_version && fstat(fd, &status) == 0)
        format_file_version(&status, options->new_version);
}

/* Locks even without a guard, because concurrent in-place writes would interleave. */
static int overwrite_target(struct fence_target *target, struct temp_file *temp,
                            const mrw_write_options *options, struct error *err)
{
    struct stat old = {};

    if (target_lock(target, err) < 0 || check_guard(target, options, &old, err) < 0)
        return -1;
    AUTO_CLOSE int fd = temp_file_overwrite(temp, target->name, target->decision.path, err);
    if (fd < 0)
        return -1;
    advance_ctime(fd, &old);
    store_new_version(fd, options);
    return 0;
}

static int copy_source(const struct write_source *source, int fd, const char *path,
                       struct error *err)
{
    char buffer[32 * 1024];

    if (source->fd < 0 && write_all(fd, source->data, source->size) < 0)
        return fail_errno(err, "cannot write %s", path);
    for (ssize_t size; source->fd >= 0 && (size = read(source->fd, buffer, sizeof(buffer))) != 0;) {
        if (size < 0 && errno != EINTR)
            return fail_errno(err, "cannot read the content for %s", path);
        if (size > 0 && write_all(fd, buffer, size) < 0)
            return fail_errno(err, "cannot write %s", path);
    }
    return 0;
}

int replace_target(struct fence_target *target, const struct write_source *source,
                   const mrw_write_options *options, mrw_write_result *result, struct error *err)
{
    const char *path = target->decision.path;
    DECLARE_TEMP_FILE(temp);
    struct stat status;

    int exists = check_guard(target, options, &status, err);
    if (exists < 0)
        return -1;
    /* The new content stays private until it has the old file's mode. */
    if (temp_file_create(&temp, target->parent, exists ? 0600 : 0666) < 0)
        return fail_errno(err, "cannot write %s", path);
    if (copy_source(source, temp.fd, path, err) < 0)
        return -1;
    if (fsync(temp.fd) < 0)
        return fail_errno(err, "cannot write %s", path);

    /* The file may have changed during the copy, so the guard is checked again under the lock. */
    if (options->if_version && target_lock(target, err) < 0)
        return -1;
    exists = check_guard(target, options, &status, err);
    if (exists < 0)
        return -1;
    if (exists && !temp_file_copy_metadata(&temp, target->name, &status))
        return overwrite_target(target, &temp, options, err);
    if ((exists && advance_mtime(temp.fd, &status) < 0) ||
        temp_file_rename(&temp, target->name, options->flags & MRW_CREATE_ONLY) < 0)
        return fail_errno(err, "cannot write %s", path);
    store_new_version(temp.fd, options);
    if (result && exists && status.st_nlink > 1)
        result->detached_link_count = status.st_nlink - 1;
    return 0;
}

/* A device is opened and written, never replaced. */
static int write_device(const struct policy *policy, const char *path,
                        const struct write_source *source, struct error *err)
{
    AUTO_CLOSE int fd = fence_open(policy, path, O_WRONLY, 0, err);
    return fd < 0 ? -1 : copy_source(source, fd, path, err);
}

int fence_write(const struct policy *policy, const char *path, const struct write_source *source,
                const mrw_write_options *options, mrw_write_result *result, struct error *err)
{
    ENSURE_ERROR(err);
    DECLARE_TARGET(target);
    struct rule_match match;

    options = options ?: &(const mrw_write_options){};
    bool guarded = options->if_version || (options->flags & MRW_CREATE_ONLY);
    if (options->new_version)
        options->new_version->text[0] = '\0';
    if (path && *path && !*path_get_name(path))
        return fail(err, MRW_E_NOT_A_FILE, "%s ends in a slash, so it names a directory", path);
    if (!guarded && policy_get_stream_fd(policy, path) >= 0)
        return write_device(policy, path, source, err);
    if (target_open(&target, policy, path, ACCESS_CONTENT, options->flags, err) < 0)
        return err->sys == ENOENT ? hint(err, "create the directory first") : -1;
    policy_match_path(policy, target.decision.path, &match);
    if (!guarded && match.device)
        return write_device(policy, target.decision.path, source, err);
    return replace_target(&target, source, options, result, err);
}

int fence_write_from(const struct policy *policy, const char *path, int input,
                     const mrw_write_options *options, mrw_write_result *result, struct error *err)
{
    return fence_write(policy, path, &(struct write_source){.fd = input}, options, result, err);
}
