#include "protocol/protocol.h"

#include <stdio.h>

#include "base/path.h"

int state_dir_get_default(char out[PATH_MAX])
{
    return path_get_xdg_directory(out, "XDG_STATE_HOME", ".local/state") < 0
               ? -1
               : path_normalize_physical(out, out);
}

int state_dir_locate(char out[PATH_MAX], const char *specified, struct error *err)
{
    const char *configured = specified ?: getenv("MRW_HOME") ?: "";

    /* A relative path would select a different registry per cwd, and could be inside a root. */
    if (*configured && *configured != '/') {
        fail(err, MRW_E_NOT_ABSOLUTE, "the state directory '%s' is not an absolute path",
             configured);
        return hint(err, "%s must start with /, not ~", specified ? "the path" : "$MRW_HOME");
    }
    if ((*configured ? path_normalize_physical(out, configured) : state_dir_get_default(out)) == 0)
        return 0;
    fail_errno(err, "cannot resolve the state directory");
    error_set_code(err, MRW_E_STORAGE_UNAVAILABLE);
    return hint(err, "set $MRW_HOME to a directory that you own");
}

bool is_confinement_errno(int sys)
{
    return sys == EACCES || sys == EPERM || sys == EROFS;
}

bool is_disk_full_errno(int sys)
{
    return sys == ENOSPC || sys == EDQUOT;
}

struct flock proof_get_lock_range(const char *digits, short lock_type)
{
    char offset[16];

    snprintf(offset, sizeof(offset), "%.15s", digits);
    return (struct flock){.l_type = lock_type,
                          .l_whence = SEEK_SET,
                          .l_start = strtoll(offset, nullptr, 16),
                          .l_len = 1};
}
