/* The spare files in the staging directory: see reserve.h.
 *
 * The new content is written over a spare, which is then exchanged with the workspace's file. If
 * the content also fits in the previous file, the two are exchanged back, so the change consumes
 * nothing. Otherwise the previous file is moved to the spare's slot. */
#include "daemon/store/reserve.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "daemon/platform.h"
#include "daemon/store/file_format.h"
#include "daemon/store/state_directory.h"
#include "daemon/store/store.h"

constexpr int SLOT_COUNT = 16;
constexpr int LARGE_SLOT_COUNT = 2; /* the first slots, which fit a file of any size */
constexpr int SMALL_SLOT_BYTES = 16 * 1024;

static pthread_mutex_t slots_mutex = PTHREAD_MUTEX_INITIALIZER;

static const char *format_slot_path(int slot, char out[STAGED_PATH_SIZE])
{
    snprintf(out, STAGED_PATH_SIZE, "%s/" SPARE_PREFIX "%d", daemon_dir.staging_name, slot);
    return out;
}

/* The bytes that can be written over a file without allocating a block. 0 if it is absent or has
 * another hard link, such as a backup's, whose content must not change. */
static size_t get_capacity(int directory_fd, const char *path)
{
    struct stat status;
    struct statvfs volume;

    if (fstatat(directory_fd, path, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(status.st_mode) ||
        status.st_nlink != 1 || fstatvfs(directory_fd, &volume) < 0)
        return 0;
    return roundup((size_t)status.st_size, MAX(volume.f_frsize, 1));
}

/* Writes `count` spaces, which JSON ignores. */
static int write_padding(int fd, off_t count)
{
    char spaces[SMALL_SLOT_BYTES];

    memset(spaces, ' ', sizeof(spaces));
    for (; count > 0; count -= sizeof(spaces))
        if (write_all(fd, spaces, MIN((size_t)count, sizeof(spaces))) < 0)
            return -1;
    return 0;
}

static int refill_slot(int slot)
{
    const off_t size = slot < LARGE_SLOT_COUNT ? STORE_FILE_BYTES_MAX : SMALL_SLOT_BYTES;
    char path[STAGED_PATH_SIZE];
    struct stat status;

    AUTO_CLOSE int fd = openat(daemon_dir.temp_fd, format_slot_path(slot, path),
                               O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    return fd < 0 || fstat(fd, &status) < 0 ? -1 : write_padding(fd, size - status.st_size);
}

void reserve_refill_slots(void)
{
    /* An edit that hangs with the lock must not stall the edits of other workspaces. */
    if (pthread_mutex_trylock(&slots_mutex) != 0)
        return;
    /* Small slots first: on a nearly full disk, a large one would use all the space. */
    for (int slot = SLOT_COUNT - 1; slot >= 0 && refill_slot(slot) == 0;)
        slot--;
    pthread_mutex_unlock(&slots_mutex);
}

int reserve_release_inode(void)
{
    char path[STAGED_PATH_SIZE];

    for (int slot = SLOT_COUNT - 1; slot >= LARGE_SLOT_COUNT; slot--)
        if (unlinkat(daemon_dir.temp_fd, format_slot_path(slot, path), 0) == 0)
            return 0;
    errno = ENOSPC;
    return -1;
}

/* Writes `bytes` over the file at `staged_path`, and exchanges it with the workspace file `name`.
 * Where that is absent, or the file system has no exchange, it is renamed instead. */
static int overwrite_and_exchange(const char *staged_path, const char *name,
                                  const struct string_buffer *bytes)
{
    const int temp_fd = daemon_dir.temp_fd, workspaces_fd = daemon_dir.workspaces_fd;
    struct stat status;

    store_invalidate_reads();
    AUTO_CLOSE int fd = openat(temp_fd, staged_path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0 || write_all(fd, bytes->data, bytes->length) < 0 ||
        write_padding(fd, status.st_size - (off_t)bytes->length) < 0 ||
        platform_sync_file(fd) < 0 || close(take_fd(&fd)) < 0)
        return -1;
    if (platform_exchange_files(temp_fd, staged_path, workspaces_fd, name) == 0)
        return 0;
    return renameat(temp_fd, staged_path, workspaces_fd, name);
}

/* Moves a former workspace file into `slot`, or unlinks it. It may be overwritten only once its
 * removal from the workspaces directory is durable. */
static void move_to_slot(const char *staged_path, int slot)
{
    const int temp_fd = daemon_dir.temp_fd;
    char path[STAGED_PATH_SIZE];

    if (slot < 0 || get_capacity(temp_fd, staged_path) == 0 ||
        platform_sync_file(daemon_dir.workspaces_fd) < 0 ||
        renameat(temp_fd, staged_path, temp_fd, format_slot_path(slot, path)) < 0)
        unlinkat(temp_fd, staged_path, 0);
}

/* The last slot at or after `first_slot` with a capacity in [`min_bytes`, `max_bytes`], or -1. */
static int find_slot(int first_slot, size_t min_bytes, size_t max_bytes)
{
    char path[STAGED_PATH_SIZE];

    for (int slot = SLOT_COUNT - 1; slot >= first_slot; slot--) {
        size_t capacity = get_capacity(daemon_dir.temp_fd, format_slot_path(slot, path));
        if (capacity >= min_bytes && capacity <= max_bytes)
            return slot;
    }
    errno = ENOSPC;
    return -1;
}

static int replace_file(const char *name, const struct string_buffer *bytes)
{
    const int temp_fd = daemon_dir.temp_fd, workspaces_fd = daemon_dir.workspaces_fd;
    char slot_path[STAGED_PATH_SIZE], staged_path[STAGED_PATH_SIZE];

    bool fits_previous_file = get_capacity(workspaces_fd, name) >= bytes->length;
    /* Slot 0 is never consumed, so that a revocation always finds a spare. */
    int slot = find_slot(fits_previous_file ? 0 : 1, bytes->length, SIZE_MAX);
    /* The spare is moved out of its slot first, so that a successor daemon never reuses it. */
    state_dir_format_staged_path(name, staged_path);
    if (slot < 0 ||
        renameat(temp_fd, format_slot_path(slot, slot_path), temp_fd, staged_path) < 0 ||
        overwrite_and_exchange(staged_path, name, bytes) < 0)
        return -1;

    /* The change is committed, so a later failure loses only the spare. */
    if (fits_previous_file && platform_sync_file(workspaces_fd) == 0)
        overwrite_and_exchange(staged_path, name, bytes);
    move_to_slot(staged_path, slot);
    return 0;
}

int reserve_replace_file(const char *name, const struct string_buffer *bytes)
{
    pthread_mutex_lock(&slots_mutex);
    int result = replace_file(name, bytes);
    pthread_mutex_unlock(&slots_mutex);
    return result;
}

void reserve_recycle_file(const char *staged_path)
{
    pthread_mutex_lock(&slots_mutex);
    move_to_slot(staged_path, find_slot(0, 0, 0));
    pthread_mutex_unlock(&slots_mutex);
}
