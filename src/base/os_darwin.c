#include <copyfile.h>
#include <mach-o/dyld.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/attr.h>

#include "base/cleanup.h"
#include "base/open_nofollow.h"
#include "base/os.h"
#include "base/path.h"
#include "base/string_list.h"

/* There is no O_PATH. O_NONBLOCK keeps a FIFO from waiting for a writer. */
const int OS_OPEN_PATH = O_EVTONLY | O_NONBLOCK;
const int OS_OPEN_DIRECTORY = O_SEARCH;
const int OS_OPEN_KNOWN_FLAGS = O_ACCMODE | O_APPEND | O_ASYNC | O_CLOEXEC | O_CREAT | O_DIRECTORY |
                                O_DSYNC | O_EXCL | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK | O_SYNC |
                                O_TRUNC | O_EVTONLY | O_EXLOCK | O_NOFOLLOW_ANY | O_EXEC |
                                O_SHLOCK | O_SYMLINK;

/* Terminals have no directory of their own, so the Seatbelt profile names them by pattern. dyld
 * opens dtracehelper for writing as a program starts. */
const char *const OS_DEVICES[] = {"/dev/null", "/dev/zero", "/dev/random",       "/dev/urandom",
                                  "/dev/tty",  "/dev/ptmx", "/dev/dtracehelper", nullptr};

const char *const OS_SERVICE_SOCKETS[] = {"/private/var/run/mDNSResponder",
                                          "/private/var/run/syslog", nullptr};

const char OS_REVEAL_COMMAND[] = "open";

static const char *temp_directories[] = {"/private/tmp", nullptr, nullptr};

/* Apple's own tools use this directory regardless of $TMPDIR. */
static void find_user_temp_directory(void)
{
    static char canonical[PATH_MAX];
    char literal_path[PATH_MAX];

    size_t size = confstr(_CS_DARWIN_USER_TEMP_DIR, literal_path, sizeof(literal_path));
    /* Where the lookup fails, confstr() falls back on $TMPDIR, which must not determine a grant. */
    if (size > 0 && size <= sizeof(literal_path) && realpath(literal_path, canonical) &&
        path_is_below(canonical, "/private/var/folders"))
        temp_directories[1] = canonical;
}

const char *const *os_get_shared_temp_directories(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, find_user_temp_directory);
    return temp_directories;
}

int os_open_nofollow(const char *path, int flags, mode_t mode)
{
    return os_open_by_walk(path, flags, mode);
}

/* macOS has no cache-only lookup. */
int os_open_cached(const char *, int, bool)
{
    return fail_with_errno(EAGAIN);
}

/* The thread may block permanently, so this is reference-counted and copies the paths. */
struct mount_probe {
    pthread_mutex_t lock;
    pthread_cond_t finished;
    struct string_list paths;
    size_t completed_count;
    int ref_count;
};

/* Releases the lock, which the caller holds, and one reference. */
static void release_probe(struct mount_probe *probe)
{
    bool last = --probe->ref_count == 0;

    pthread_mutex_unlock(&probe->lock);
    if (!last)
        return;
    pthread_cond_destroy(&probe->finished);
    pthread_mutex_destroy(&probe->lock);
    strlist_clear(&probe->paths);
    free(probe);
}

static void *run_probe(void *argument)
{
    struct mount_probe *probe = argument;
    struct stat status;

    pthread_mutex_lock(&probe->lock);
    for (; probe->completed_count < probe->paths.count; probe->completed_count++) {
        pthread_mutex_unlock(&probe->lock);
        stat(probe->paths.items[probe->completed_count], &status);
        pthread_mutex_lock(&probe->lock);
    }
    pthread_cond_signal(&probe->finished);
    release_probe(probe);
    return nullptr;
}

/* Returns 0 or an errno. The thread blocks all signals. */
static int start_probe(struct mount_probe *probe)
{
    sigset_t all, previous;
    pthread_t thread;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int sys = pthread_create(&thread, nullptr, run_probe, probe);
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    if (sys)
        return sys;
    probe->ref_count++;
    pthread_detach(thread);
    return 0;
}

/* A thread, since fork() would run the host's fork handlers and send it SIGCHLD. */
long os_probe_paths(char *const paths[], size_t count, int timeout_ms)
{
    const struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000000L};

    struct mount_probe *probe = malloc(sizeof(*probe));
    if (!probe)
        return -1;
    *probe = (struct mount_probe){
        .lock = PTHREAD_MUTEX_INITIALIZER, .finished = PTHREAD_COND_INITIALIZER, .ref_count = 1};
    for (size_t i = 0; i < count; i++)
        strlist_add(&probe->paths, paths[i]);

    pthread_mutex_lock(&probe->lock);
    int sys = probe->paths.arena.failed ? ENOMEM : start_probe(probe);
    for (int wait_result = sys; !wait_result && probe->completed_count < count;)
        wait_result = pthread_cond_timedwait_relative_np(&probe->finished, &probe->lock, &timeout);
    long completed_count = sys ? -1 : (long)probe->completed_count;
    release_probe(probe);
    errno = sys;
    return completed_count;
}

/* Gets the kernel's canonical path of `directory`. */
static int get_full_path(const char *directory, char out[PATH_MAX])
{
    struct attrlist request = {.bitmapcount = ATTR_BIT_MAP_COUNT, .commonattr = ATTR_CMN_FULLPATH};
    struct {
        uint32_t length;
        attrreference_t path;
        char storage[PATH_MAX];
    } reply;

    if (getattrlist(directory, &request, &reply, sizeof(reply), 0) < 0)
        return -1;
    return path_copy(out, (const char *)&reply.path + reply.path.attr_dataoffset);
}

/* realpath() does not map /System/Volumes/Data/Users to /Users. A file is resolved through its
 * parent directory, since the kernel might return another of its hard links. */
char *os_resolve_path(const char *path, char out[PATH_MAX])
{
    char resolved[PATH_MAX], parent[PATH_MAX];
    struct stat status;

    if (!realpath(path, resolved) || lstat(resolved, &status) < 0)
        return nullptr;
    if (S_ISDIR(status.st_mode))
        return get_full_path(resolved, out) < 0 ? nullptr : out;
    path_copy(parent, resolved);
    path_strip_name(parent);
    bool found =
        get_full_path(parent, out) == 0 && path_join(out, out, path_get_name(resolved)) == 0;
    return found ? out : nullptr;
}

/* F_GETPATH returns the on-disk letter case, and resolves firmlinks. */
int os_get_fd_path(int fd, char out[PATH_MAX])
{
    return fcntl(fd, F_GETPATH, out) < 0 ? -1 : 0;
}

int os_get_executable_path(char out[PATH_MAX])
{
    char executed_path[PATH_MAX];
    uint32_t size = sizeof(executed_path);

    if (_NSGetExecutablePath(executed_path, &size) < 0)
        return fail_with_errno(ENAMETOOLONG);
    return realpath(executed_path, out) ? 0 : -1;
}

int os_rename_exclusive(int directory, const char *from, const char *to)
{
    if (renameatx_np(directory, from, directory, to, RENAME_EXCL) == 0)
        return 0;
    /* Network volumes may lack the flag. */
    if (errno != ENOTSUP || linkat(directory, from, directory, to, 0) < 0)
        return -1;
    return unlinkat(directory, from, 0);
}

int os_copy_attributes(int from, int to)
{
    return fcopyfile(from, to, nullptr, COPYFILE_ACL | COPYFILE_XATTR) < 0 ? -1 : 0;
}

bool os_owner_is_mapped(const struct stat *)
{
    return true;
}

struct timespec os_get_mtime(const struct stat *status)
{
    return status->st_mtimespec;
}

struct timespec os_get_ctime(const struct stat *status)
{
    return status->st_ctimespec;
}

int file_id_format(const char *path, char out[FILE_ID_SIZE])
{
    struct stat status;

    if (lstat(path, &status) < 0)
        return -1;
    snprintf(out, FILE_ID_SIZE, "%llx-%lx.%lx", status.st_ino, status.st_birthtimespec.tv_sec,
             status.st_birthtimespec.tv_nsec);
    return 0;
}
