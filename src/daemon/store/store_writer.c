/* Writes, syncs and renames a workspace's file: see store_writer.h. */
#include "daemon/store/store_writer.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "base/path.h"
#include "daemon/platform.h"
#include "daemon/store/file_format.h"
#include "daemon/store/reserve.h"
#include "daemon/store/state_directory.h"
#include "protocol/protocol.h"

/* A file is durable only if its ancestor directories are, and they may be new too. Deferring this
 * to the first change keeps the daemon's startup fast. */
static int sync_ancestors(void)
{
    static _Atomic bool is_synced;
    char path[PATH_MAX];

    if (is_synced)
        return 0;
    if (platform_sync_file(daemon_dir.fd) < 0)
        return -1;
    /* An ancestor that cannot be opened or synced was not created by mrw. */
    for (path_copy(path, daemon_dir.path); path_strip_name(path) && access(path, W_OK) == 0;) {
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd >= 0)
            platform_sync_file(fd);
    }
    is_synced = true;
    return 0;
}

static int write_and_rename(const char *staged_path, const char *name,
                            const struct string_buffer *bytes)
{
    AUTO_CLOSE int fd =
        openat(daemon_dir.temp_fd, staged_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0 || write_all(fd, bytes->data, bytes->length) < 0 || platform_sync_file(fd) < 0 ||
        close(take_fd(&fd)) < 0 ||
        renameat(daemon_dir.temp_fd, staged_path, daemon_dir.workspaces_fd, name) < 0)
        return -1;
    store_invalidate_reads();
    reserve_refill_slots();
    return 0;
}

/* Removes the file if `bytes` is empty. In both cases the last step is a rename through the staging
 * directory, which fails once a successor daemon has started: see state_directory.c. */
static int commit_file(const char *primary, const struct string_buffer *bytes, bool may_use_reserve)
{
    char name[STORE_FILE_NAME_SIZE], staged_path[STAGED_PATH_SIZE];

    state_dir_format_staged_path(store_format_file_name(primary, name), staged_path);
    if (sync_ancestors() < 0)
        return -1;
    if (bytes->length == 0) {
        if (store_read_stat_hash(primary) != 0 &&
            renameat(daemon_dir.workspaces_fd, name, daemon_dir.temp_fd, staged_path) < 0)
            return -1;
        reserve_recycle_file(staged_path);
        return 0;
    }

    int result = write_and_rename(staged_path, name, bytes);
    if (result < 0 && may_use_reserve && is_disk_full_errno(errno)) {
        result = reserve_replace_file(name, bytes);
        /* A copy-on-write file system cannot overwrite the spare, but removing it frees blocks. */
        if (result < 0 && is_disk_full_errno(errno)) {
            unlinkat(daemon_dir.temp_fd, staged_path, 0);
            result = write_and_rename(staged_path, name, bytes);
        }
    }
    int saved_errno = errno;
    if (result < 0)
        unlinkat(daemon_dir.temp_fd, staged_path, 0);
    errno = saved_errno;
    return result;
}

/* Whether `config` has more roots or allowances than `previous`. Such a change must not consume the
 * reserve, which is for revocations and restrictions. */
static bool adds_grant(const struct config *config, const cJSON *previous)
{
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        size_t previous_count = cJSON_GetArraySize(json_get(previous, RECORD_KINDS[kind].key));
        if (RECORD_KINDS[kind].grants && config->lists[kind].count > previous_count)
            return true;
    }
    return false;
}

int store_save(const struct config *config, const cJSON *previous, uint64_t *stat_hash,
               struct error *err)
{
    AUTO_BUFFER struct string_buffer bytes = {};

    if (store_file_serialize(config, previous, &bytes, err) < 0)
        return -1;
    if (commit_file(config->primary, &bytes, !adds_grant(config, previous)) < 0) {
        fail_errno(err, "cannot store the change in %s", daemon_dir.path);
        error_set_code(err, MRW_E_STORAGE_UNAVAILABLE);
        return hint(err, "no record was changed; if the file system is full, free space and retry");
    }

    *stat_hash = store_read_stat_hash(config->primary);
    if (platform_sync_file(daemon_dir.workspaces_fd) < 0)
        fail_errno(err, "the change was made, but may not survive a crash: cannot sync %s",
                   daemon_dir.path);
    else if (!state_dir_is_intact())
        fail(err, MRW_E_IO, "%s was replaced while the change was stored", daemon_dir.path);
    else
        return 0;
    error_set_code(err, MRW_E_OUTCOME_UNKNOWN);
    return hint(err, "check the records before you retry: mrw list");
}
