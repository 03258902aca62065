/* The ruleset does not handle read and execute rights, so they stay unrestricted. The constants are
 * defined here because the build machine's headers may be older than the running kernel. */
#include "sandbox/linux/landlock_ruleset.h"

#include <dirent.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/os.h"
#include "base/path.h"
#include "sandbox/frozen_directories.h"
#include "sandbox/linux/ssh_agent.h"
#include "sandbox/linux/syscall_table.h"

constexpr int RIGHT_WRITE_FILE = 1 << 1;
constexpr int RIGHTS_REMOVE_AND_MAKE = 0x1ff << 4; /* from REMOVE_DIR to MAKE_SYM */
constexpr int RIGHT_MAKE_DIRECTORY = 1 << 7;
constexpr int RIGHT_MAKE_SOCKET = 1 << 9;
constexpr int RIGHT_REFER = 1 << 13;
constexpr int RIGHT_TRUNCATE = 1 << 14;
constexpr int RIGHT_IOCTL_DEV = 1 << 15;
constexpr int RIGHT_RESOLVE_UNIX = 1 << 16;
constexpr int FILE_RIGHTS = RIGHT_WRITE_FILE | RIGHT_TRUNCATE | RIGHT_IOCTL_DEV;

constexpr uint64_t ALL_RIGHTS = ~UINT64_C(0);
constexpr uint64_t WRITE_RIGHTS = ALL_RIGHTS & ~(uint64_t)RIGHT_RESOLVE_UNIX;

constexpr int QUERY_VERSION = 1;
constexpr int RULE_TYPE_PATH_BENEATH = 1;
constexpr int SCOPE_ABSTRACT_UNIX_SOCKET = 1;

int landlock_get_abi(void)
{
    static _Atomic int cached_abi; /* set in the parent, so a vfork() child only reads it */
    if (cached_abi > 0)
        return cached_abi;
    int abi = (int)syscall(SYS_landlock_create_ruleset, nullptr, 0, QUERY_VERSION);
    return abi < 0 ? 0 : (cached_abi = abi);
}

static uint64_t get_handled_rights(int abi)
{
    return RIGHT_WRITE_FILE | RIGHTS_REMOVE_AND_MAKE | (abi >= ABI_REFER ? RIGHT_REFER : 0) |
           (abi >= ABI_TRUNCATE ? RIGHT_TRUNCATE : 0) |
           (abi >= ABI_IOCTL_DEV ? RIGHT_IOCTL_DEV : 0) |
           (abi >= ABI_PATH_SOCKETS ? RIGHT_RESOLVE_UNIX : 0);
}

void landlock_add_gaps(int abi, bool known_sockets_masked, struct string_list *gaps)
{
    if (abi < ABI_PATH_SOCKETS)
        strlist_printf(gaps,
                       "a command can connect to Unix sockets outside, %s (needs Landlock %d)",
                       known_sockets_masked ? "except those of well-known command runners"
                                            : "such as Docker's and tmux's",
                       ABI_PATH_SOCKETS);
    if (abi < ABI_IOCTL_DEV)
        strlist_printf(gaps,
                       "a command can send ioctls to devices that it can read (needs Landlock %d)",
                       ABI_IOCTL_DEV);
    if (abi < ABI_ABSTRACT_SOCKETS)
        strlist_printf(gaps, "a command can connect to abstract Unix sockets (needs Landlock %d)",
                       ABI_ABSTRACT_SOCKETS);
}

static int add_rule(int ruleset, int fd, uint64_t rights)
{
    struct __attribute__((packed)) {
        uint64_t rights;
        int32_t fd;
    } rule = {rights & get_handled_rights(landlock_get_abi()), fd};
    return (int)syscall(SYS_landlock_add_rule, ruleset, RULE_TYPE_PATH_BENEATH, &rule, 0);
}

/* A path that cannot be opened gets no rule, and so no access. */
static int allow_existing_paths(int ruleset, const struct grant_list *list, uint64_t rights,
                                struct error *err)
{
    for (size_t i = 0; i < list->count; i++) {
        const char *path = list->items[i].path;
        AUTO_CLOSE int fd = os_open_nofollow(path, OS_OPEN_PATH, 0);
        if (fd < 0 ? errno == EMFILE || errno == ENFILE : add_rule(ruleset, fd, rights) < 0)
            return fail_unavailable_errno(err, "cannot add a Landlock rule for %s", path);
    }
    return 0;
}

int ruleset_add_file(int ruleset, int fd, struct error *err)
{
    /* EBADFD means a pipe or a socket, which Landlock does not restrict. */
    if (add_rule(ruleset, fd, FILE_RIGHTS) < 0 && errno != EBADFD)
        return fail_unavailable_errno(err, "cannot add a Landlock rule for descriptor %d", fd);
    return 0;
}

bool is_writable_stream(int fd)
{
    /* A close-on-exec descriptor is mrw's placeholder for a closed stream. */
    int mode = fcntl(fd, F_GETFL) & O_ACCMODE;
    return (mode == O_WRONLY || mode == O_RDWR) && fcntl(fd, F_GETFD) == 0;
}

int ruleset_add_streams(int ruleset, struct error *err)
{
    for (int fd = 0; fd < 3; fd++)
        if (is_writable_stream(fd) && ruleset_add_file(ruleset, fd, err) < 0)
            return -1;
    return 0;
}

static int create_ruleset(uint64_t rights, uint64_t scopes, struct error *err)
{
    /* An older kernel accepts the longer structure if the unknown fields are zero. */
    struct {
        uint64_t files, network, scopes;
    } handled = {rights & get_handled_rights(landlock_get_abi()), 0, scopes};
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    return ruleset < 0 ? fail_unavailable_errno(err, "cannot create a Landlock ruleset") : ruleset;
}

/* Returns a ruleset that handles every right, with the rules for the streams and the sockets. */
static int create_command_ruleset(const struct grants *grants, char *const envp[],
                                  struct error *err)
{
    int abi = landlock_get_abi();
    /* Signals are not scoped, so that a command can stop a server that an earlier one started. */
    AUTO_CLOSE int ruleset = create_ruleset(
        ALL_RIGHTS, abi >= ABI_ABSTRACT_SOCKETS ? SCOPE_ABSTRACT_UNIX_SOCKET : 0, err);
    if (ruleset < 0 || ruleset_add_streams(ruleset, err) < 0)
        return -1;
    if (abi < ABI_PATH_SOCKETS)
        return take_fd(&ruleset);

    AUTO_CLOSE int agent = ssh_agent_open(grants, envp);
    if (agent >= 0 && add_rule(ruleset, agent, RIGHT_RESOLVE_UNIX) < 0)
        return fail_unavailable_errno(err, "cannot add a Landlock rule for the ssh-agent");
    if (allow_existing_paths(ruleset, &grants->sockets, RIGHT_RESOLVE_UNIX, err) < 0)
        return -1;
    return take_fd(&ruleset);
}

/* Adds those of `rights` that `allow` has. */
static int add_allow(int ruleset, const struct grant *allow, uint64_t rights, struct error *err)
{
    rights &= get_handled_rights(landlock_get_abi()) & (allow->sockets ? ALL_RIGHTS : WRITE_RIGHTS);
    if (!rights)
        return 0;
    AUTO_CLOSE int fd = os_open_nofollow(allow->path, OS_OPEN_DIRECTORY, 0);
    if (fd < 0) {
        bool changed = errno == ENOENT || errno == ELOOP || errno == ENOTDIR;
        error_set_errno(err, "cannot open %s", allow->path);
        return changed ? hint(err, "the path changed while the command was starting; retry") : -1;
    }
    if (add_rule(ruleset, fd, rights) < 0)
        return fail_unavailable_errno(err, "cannot add a Landlock rule for %s", allow->path);
    return 0;
}

int ruleset_create(const struct grants *grants, char *const envp[], struct error *err)
{
    AUTO_CLOSE int ruleset = create_command_ruleset(grants, envp, err);
    if (ruleset < 0 || allow_existing_paths(ruleset, &grants->devices, FILE_RIGHTS, err) < 0)
        return -1;
    for (size_t i = 0; i < grants->allows.count; i++)
        if (add_allow(ruleset, &grants->allows.items[i], ALL_RIGHTS, err) < 0)
            return -1;
    return take_fd(&ruleset);
}

/* Ignores a `path` that is not a directory, for which the rule is invalid. O_DIRECTORY would
 * trigger an automount. */
static int allow_directory(int ruleset, const char *path, uint64_t rights, struct error *err)
{
    AUTO_CLOSE int fd = open(path, OS_OPEN_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 ? errno == EMFILE || errno == ENFILE
               : add_rule(ruleset, fd, rights) < 0 && errno != EINVAL && errno != EBADFD)
        return fail_unavailable_errno(err, "cannot add a Landlock rule for %s", path);
    return 0;
}

static int allow_top_level(int ruleset, bool allows_all, struct error *err)
{
    AUTO_CLOSE int root = open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    alignas(struct dirent64) char entries[4096];
    ssize_t size = -1;
    while (root >= 0 && (size = getdents64(root, entries, sizeof entries)) > 0) {
        for (ssize_t offset = 0; offset < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + offset);
            offset += entry->d_reclen;
            char path[NAME_MAX + 2] = "/";
            strcpy(path + 1, entry->d_name);
            if (path_is_normalized(path) && (allows_all || !is_frozen_directory(path)) &&
                allow_directory(ruleset, path, allows_all ? ALL_RIGHTS : WRITE_RIGHTS, err) < 0)
                return -1;
        }
    }
    return size < 0 ? fail_unavailable_errno(err, "cannot list the root directory") : 0;
}

int ruleset_create_for_launch(const struct grants *grants, char *const envp[], struct error *err)
{
    AUTO_CLOSE int ruleset = create_command_ruleset(grants, envp, err);
    /* The rule on "/" does not cover a nested instance, which has another root directory. */
    if (ruleset < 0 || (grants_allow_all(grants) && allow_top_level(ruleset, true, err) < 0))
        return -1;
    for (size_t i = 0; i < grants->allows.count; i++)
        if (add_allow(ruleset, &grants->allows.items[i], RIGHT_RESOLVE_UNIX, err) < 0)
            return -1;
    return take_fd(&ruleset);
}

int ruleset_add_root_directory(int ruleset, struct error *err)
{
    return allow_directory(ruleset, "/", WRITE_RIGHTS, err);
}

int ruleset_create_for_instance(const struct grants *grants, struct error *err)
{
    AUTO_CLOSE int ruleset = create_ruleset(WRITE_RIGHTS, 0, err);
    if (ruleset < 0 || allow_existing_paths(ruleset, &grants->devices, FILE_RIGHTS, err) < 0 ||
        allow_top_level(ruleset, false, err) < 0 ||
        allow_directory(ruleset, REMOVABLE_MEDIA_DIRECTORY, WRITE_RIGHTS, err) < 0)
        return -1;
    for (size_t i = 0; i < grants->allows.count; i++)
        if (is_frozen_directory(grants->allows.items[i].path) &&
            add_allow(ruleset, &grants->allows.items[i], WRITE_RIGHTS, err) < 0)
            return -1;
    return take_fd(&ruleset);
}

int ruleset_create_for_file_renames(int first, int second, struct error *err)
{
    AUTO_CLOSE int ruleset =
        create_ruleset(RIGHT_REFER | RIGHT_MAKE_DIRECTORY | RIGHT_MAKE_SOCKET, 0, err);
    if (ruleset < 0)
        return -1;
    if (add_rule(ruleset, first, RIGHT_REFER) < 0 || add_rule(ruleset, second, RIGHT_REFER) < 0)
        return fail_unavailable_errno(err, "cannot add a Landlock rule for a rename");
    return take_fd(&ruleset);
}

int ruleset_enforce(int ruleset, struct error *err)
{
    if (syscall(SYS_landlock_restrict_self, ruleset, 0, OWN_RESTRICTION_TAG) == 0)
        return 0;
    if (errno == E2BIG)
        return fail_unavailable(err, "Landlock's limit on nested sandboxes is exceeded");
    return fail_unavailable_errno(err, "cannot enforce the Landlock ruleset");
}
