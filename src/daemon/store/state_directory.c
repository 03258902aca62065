/* Acquires the state directory and detects its replacement: see state_directory.h. */
#include "daemon/store/state_directory.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#include "base/directory.h"
#include "base/escape.h"
#include "base/file.h"
#include "base/path.h"
#include "daemon/store/launch_records.h"
#include "daemon/store/reserve.h"
#include "protocol/protocol.h"
#include "protocol/socket.h"

#define STAGING_PREFIX "staging-"

struct daemon_directory daemon_dir;

/* The status of each file when it was acquired. */
static struct {
    struct stat directory, lock, workspaces, temp, socket;
} acquired;

static int fail_setup(const char *name, struct error *err)
{
    if (is_confinement_errno(errno)) {
        fail(err, MRW_E_CONFINED,
             "no daemon is running, and this process cannot start one: no write access to %s (%s)",
             daemon_dir.literal_path, strerror(errno));
        return hint(err, "in a sandbox, run `mrw list` outside it first; otherwise fix the "
                         "permissions, or set $MRW_HOME to a directory that you own");
    }
    fail_errno(err, "cannot initialize %s/%s", daemon_dir.literal_path, name);
    error_set_code(err, MRW_E_STORAGE_UNAVAILABLE);
    return hint(err, "repair the state directory, or set $MRW_HOME to another path");
}

/* Write access to the state directory controls what this user's commands may write. */
static int check_private(const char *path, const struct stat *status, struct error *err)
{
    if (status->st_uid != geteuid()) {
        fail(err, MRW_E_STORAGE_UNAVAILABLE, "%s belongs to another user (uid %ld)", path,
             (long)status->st_uid);
        return hint(err,
                    "run mrw as the daemon's user, or set $MRW_HOME to a directory that you own");
    }
    if (!(status->st_mode & (S_IWGRP | S_IWOTH)))
        return 0;
    fail(err, MRW_E_STORAGE_UNAVAILABLE, "other users can write %s", path);
    return hint(err, "check the directory's contents, then: chmod 700 %s", QUOTED(path));
}

static int open_directory(struct error *err)
{
    if (make_directories(daemon_dir.literal_path, 0700) < 0 ||
        !realpath(daemon_dir.literal_path, daemon_dir.path) ||
        stat(daemon_dir.path, &acquired.directory) < 0)
        return fail_setup("", err);
    if (check_private(daemon_dir.path, &acquired.directory, err) < 0)
        return -1;
    daemon_dir.fd = open(daemon_dir.path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return daemon_dir.fd < 0 ? fail_setup("", err) : 0;
}

/* Any process that can open a file can lock it, so the lock file is write-only: a confined command
 * cannot open files in the state directory for writing. */
static int acquire_daemon_lock(struct error *err)
{
    const int flags = O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;

    int fd = daemon_dir.lock_fd = openat(daemon_dir.fd, LOCK_NAME, flags, 0200);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && fchmod(fd, 0200) == 0 &&
        fstat(fd, &acquired.lock) == 0)
        return 0;
    if (errno != EWOULDBLOCK)
        return fail_setup(LOCK_NAME, err);
    fail(err, MRW_E_REGISTRY_CONTENDED, "another daemon has locked %s", daemon_dir.path);
    return hint(err, "commands use the running daemon automatically; to stop it: mrw daemon stop");
}

static int open_subdirectory(const char *name, int *fd, struct stat *status, struct error *err)
{
    char path[PATH_MAX];

    if (mkdirat(daemon_dir.fd, name, 0700) < 0 && errno != EEXIST)
        return fail_setup(name, err);
    /* The target of a symlink could be outside the paths that the policy denies. */
    *fd = openat(daemon_dir.fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (*fd < 0 || fstat(*fd, status) < 0 || path_join(path, daemon_dir.path, name) < 0)
        return fail_setup(name, err);
    return check_private(path, status, err);
}

/* Removes each entry of `path`, relative to `temp_fd`, whose name does not start with
 * `kept_prefix`. Unless `staging_name` is nullptr, a staging directory is renamed to it instead. */
static int clear_directory(const char *path, const char *kept_prefix, const char *staging_name)
{
    int fd = openat(daemon_dir.temp_fd, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    AUTO_DIR DIR *stream = open_directory_stream(fd);
    if (!stream)
        return -1;

    for (const struct dirent *entry; (entry = read_directory_entry(stream));) {
        const char *name = entry->d_name;
        if (strncmp(name, kept_prefix, strlen(kept_prefix)) == 0)
            continue;
        if (staging_name && strncmp(name, STAGING_PREFIX, strlen(STAGING_PREFIX)) == 0 &&
            renameat(fd, name, fd, staging_name) == 0)
            continue;
        if (remove_tree_at(fd, name) < 0 && errno != ENOENT)
            return -1;
    }
    return 0;
}

/* Every change to the store is a rename into or out of the staging directory. Renaming that
 * directory therefore blocks the writes of the previous daemon, even if it still runs because its
 * lock file was deleted. Recreating it would need free space. Returns 0, or -1 with errno. */
static int acquire_staging_directory(void)
{
    char *name = daemon_dir.staging_name;

    if (generate_random_hex(stpcpy(name, STAGING_PREFIX), 17) < 0 ||
        clear_directory(".", PROOF_LOCK_NAME, name) < 0)
        return -1;
    if (mkdirat(daemon_dir.temp_fd, name, 0700) == 0 || errno == EEXIST)
        return clear_directory(name, SPARE_PREFIX, nullptr);

    /* If the disk was full before the first staging directory, reading must still work. */
    strcpy(name, ".");
    return is_disk_full_errno(errno) ? 0 : -1;
}

/* Returns 0, or -1 with errno. */
static int replace_socket(void)
{
    if (unlinkat(daemon_dir.fd, SOCKET_NAME, 0) < 0 && errno != ENOENT)
        return -1;
    /* Another process may allocate the inode that has just been freed. */
    while ((daemon_dir.socket_fd = socket_listen(daemon_dir.path, SOCKET_NAME)) < 0)
        if (!is_disk_full_errno(errno) || reserve_release_inode() < 0)
            return -1;
    return fstatat(daemon_dir.fd, SOCKET_NAME, &acquired.socket, 0);
}

int state_dir_acquire(struct error *err)
{
    if (state_dir_locate(daemon_dir.literal_path, nullptr, err) < 0 || open_directory(err) < 0 ||
        acquire_daemon_lock(err) < 0 ||
        open_subdirectory(WORKSPACES_NAME, &daemon_dir.workspaces_fd, &acquired.workspaces, err) ||
        open_subdirectory(TEMP_DIRECTORY_NAME, &daemon_dir.temp_fd, &acquired.temp, err))
        return -1;
    if (acquire_staging_directory() < 0)
        return fail_setup(TEMP_DIRECTORY_NAME, err);
    if (replace_socket() < 0)
        return fail_setup(SOCKET_NAME, err);

    /* These files are needed only on a full disk, so a failure to create them is ignored. */
    AUTO_CLOSE int proof_lock_fd =
        openat(daemon_dir.temp_fd, PROOF_LOCK_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0200);
    reserve_refill_slots();
    launch_records_create_directory();

    /* flock() locks an inode, which may have been unlinked since it was opened. */
    if (state_dir_is_intact())
        return 0;
    return fail(err, MRW_E_REGISTRY_CONTENDED, "%s changed as the daemon started", daemon_dir.path);
}

/* `path` is absolute, or relative to the state directory. */
static bool is_unchanged(const char *path, int flags, const struct stat *expected)
{
    struct stat actual;

    return fstatat(daemon_dir.fd, path, &actual, flags) == 0 && actual.st_dev == expected->st_dev &&
           actual.st_ino == expected->st_ino &&
           (!S_ISDIR(actual.st_mode) || check_private(path, &actual, nullptr) == 0);
}

bool state_dir_is_intact(void)
{
    return is_unchanged(LOCK_NAME, AT_SYMLINK_NOFOLLOW, &acquired.lock) &&
           is_unchanged(WORKSPACES_NAME, AT_SYMLINK_NOFOLLOW, &acquired.workspaces) &&
           is_unchanged(TEMP_DIRECTORY_NAME, AT_SYMLINK_NOFOLLOW, &acquired.temp) &&
           is_unchanged(SOCKET_NAME, AT_SYMLINK_NOFOLLOW, &acquired.socket) &&
           faccessat(daemon_dir.temp_fd, daemon_dir.staging_name, F_OK, 0) == 0 &&
           is_unchanged(daemon_dir.path, AT_SYMLINK_NOFOLLOW, &acquired.directory) &&
           is_unchanged(daemon_dir.literal_path, 0, &acquired.directory);
}

void state_dir_format_staged_path(const char *name, char out[STAGED_PATH_SIZE])
{
    snprintf(out, STAGED_PATH_SIZE, "%s/%s", daemon_dir.staging_name, name);
}

/* The socket file is not unlinked: state_dir_is_intact() needs it until the last change is saved,
 * and afterwards it may be a successor's. Clients treat a socket without a listener as absent. */
void state_dir_close_socket(void)
{
    close(daemon_dir.socket_fd);
}

/* close() would not release the lock while a child process has a copy of the descriptor. */
void state_dir_release_lock(void)
{
    flock(daemon_dir.lock_fd, LOCK_UN);
}
