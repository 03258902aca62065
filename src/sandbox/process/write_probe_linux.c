/* A write needs a writable mount and Landlock's permission. access() ignores Landlock, and opening
 * a file for writing would notify its watchers. */
#include "sandbox/process/write_probe.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "sandbox/linux/capabilities.h"

static bool drop_mknod_capability(void)
{
    struct capabilities capabilities;
    if (capabilities_get(&capabilities) < 0)
        return false;
    bool is_effective = capabilities.effective & CAPABILITY(CAP_MKNOD);
    capabilities.effective &= ~CAPABILITY(CAP_MKNOD);
    return !is_effective || capabilities_set(capabilities) == 0;
}

/* Without CAP_MKNOD, creating a block device always fails. The kernel checks the mount (EROFS),
 * Landlock (EACCES), the permissions (EACCES) and the capability (EPERM), in this order. */
static enum probe_result probe_landlock(const char *directory)
{
    char name[33];
    AUTO_CLOSE int fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);

    /* The first call detects a seccomp filter that fails every mknodat(). */
    if (fd < 0 || generate_random_hex(name, sizeof(name)) < 0 || !drop_mknod_capability() ||
        mknodat(fd, ".", S_IFBLK, 0) == 0 || errno != EEXIST || mknodat(fd, name, S_IFBLK, 0) == 0)
        return PROBE_UNKNOWN;
    /* After EROFS, the probed path is on another mount than `directory`, which is writable. */
    if (errno == EPERM || errno == EROFS)
        return PROBE_ALLOWED;
    return errno == EACCES && access(directory, W_OK | X_OK) == 0 ? PROBE_DENIED : PROBE_UNKNOWN;
}

enum probe_result probe_write_access(const char *path, const char *directory)
{
    struct statvfs status;

    if (statvfs(path, &status) < 0)
        return PROBE_UNKNOWN;
    return status.f_flag & ST_RDONLY ? PROBE_DENIED : probe_landlock(directory);
}
