#include "config/mount_probe.h"

#include "base/escape.h"
#include "base/os.h"
#include "base/path.h"
#include "base/string_list.h"

constexpr int TIMEOUT_MS = 3000;

int probe_mounts(char *const directories[], size_t count, struct error *err)
{
    AUTO_STRING_LIST struct string_list uncached = {};
    char path[PATH_MAX];

    for (size_t i = 0; i < count; i++) {
        if (path_join(path, directories[i], ".git") < 0)
            continue;
        AUTO_CLOSE int fd = os_open_cached(path, OS_OPEN_PATH, true);
        if (fd < 0 && errno == EAGAIN)
            strlist_add(&uncached, path);
    }
    if (uncached.arena.failed)
        return fail_memory(err);

    long done_count =
        uncached.count ? os_probe_paths(uncached.items, uncached.count, TIMEOUT_MS) : 0;
    if (done_count < 0)
        return fail_errno(err, "cannot probe the file system of %s", directories[0]);
    if ((size_t)done_count == uncached.count)
        return 0;
    path_copy(path, uncached.items[done_count]);
    path_strip_name(path);
    fail(err, MRW_E_UNRESPONSIVE, "the file system of %s did not respond in %d seconds", path,
         TIMEOUT_MS / 1000);
    return hint(err, "repair or unmount the file system; to remove a root on it: mrw remove %s",
                QUOTED(path));
}
