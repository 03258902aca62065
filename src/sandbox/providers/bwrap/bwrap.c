/* Translates grants into a bubblewrap command line. bwrap applies mounts in order, and each hides
 * earlier mounts below its target, so the order of the options is part of the policy. */
#include "sandbox/providers/bwrap/bwrap.h"

#include <string.h>

#include "base/os.h"
#include "sandbox/environment.h"
#include "sandbox/masked_paths.h"
#include "sandbox/mount_check.h"
#include "sandbox/providers/bwrap/probe.h"
#include "sandbox/runner.h"

/* bwrap accepts 9000 arguments, including the command's, and each mount needs three. */
constexpr int MOUNTS_MAX = 2500;

int bwrap_add_runner(const struct sandbox_config *sandbox, char *const runner[],
                     size_t runner_count, struct string_list *argv, struct error *err)
{
    const struct config *config = sandbox->grants->policy->config;
    if (argv_add_mrw_with_caller(BWRAP_WRAPPER_COMMAND, sandbox, argv, err) < 0)
        return -1;
    strlist_printf(argv, "--workspace=%s", config->primary);
    strlist_printf(argv, "--state-dir=%s", config->user_dirs.state_dir);
    if (config->user_dirs.cache_dir)
        strlist_printf(argv, "--cache-dir=%s", config->user_dirs.cache_dir);
    for (size_t i = 0; i < runner_count; i++)
        strlist_add(argv, runner[i]);
    STRLIST_ADD(argv, "--chdir", ".");
    return 0;
}

int bwrap_check_grants(const struct grants *grants, struct error *err)
{
    if (mounts_check_denies(grants, err) < 0)
        return -1;
    size_t count = grants->allows.count + grants->pins.count + grants->denies.count;
    if (count <= MOUNTS_MAX)
        return 0;
    fail_unavailable(err, "bwrap supports %d mounts, and this policy needs %zu", MOUNTS_MAX, count);
    return hint(err, "protect fewer directories, or use the native provider");
}

/* bwrap closes each descriptor after use. A leaked one would expose the writable outer mounts. */
int bwrap_add_fd_option(const char *option, int fd, struct string_list *argv,
                        struct fd_list *inherited)
{
    if (fd < 0)
        return -1;
    strlist_add(argv, option);
    strlist_printf(argv, "%d", fd);
    fd_list_add(inherited, fd);
    return 0;
}

static int add_binds(bool writable, const struct grant_list *list, struct string_list *argv,
                     struct fd_list *inherited, struct error *err)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct grant *grant = &list->items[i];
        if (grant->nested || grant->kind == RULE_FULL_ACCESS)
            continue;
        if (!inherited) {
            STRLIST_ADD(argv, writable ? "--bind" : "--ro-bind", grant->path, grant->path);
            continue;
        }
        int fd = os_open_nofollow(grant->path, grant->file ? OS_OPEN_PATH : OS_OPEN_DIRECTORY, 0);
        if (bwrap_add_fd_option(writable ? "--bind-fd" : "--ro-bind-fd", fd, argv, inherited) < 0) {
            bool is_fd_limit = errno == EMFILE;
            fail_unavailable_errno(err, "cannot open %s for bwrap", grant->path);
            return hint(err, is_fd_limit ? "raise the limit that `ulimit -n` shows"
                                         : "the path has changed; see `mrw list`, and retry");
        }
        strlist_add(argv, grant->path);
    }
    return 0;
}

int bwrap_add_mounts(const struct grants *grants, struct string_list *argv,
                     struct fd_list *inherited, struct error *err)
{
    /* A pin is bound onto itself, since a mount point can't be renamed or removed. */
    if (add_binds(true, &grants->allows, argv, inherited, err) < 0 ||
        add_binds(true, &grants->pins, argv, inherited, err) < 0)
        return -1;
    return add_binds(false, &grants->denies, argv, inherited, err);
}

void bwrap_restrict_root(struct string_list *argv)
{
    if (getuid() != 0)
        return;
    /* By default, bwrap does not drop root's capabilities. */
    STRLIST_ADD(argv, "--cap-drop", "ALL");
    bwrap_add_file_capabilities(argv);
    /* Root gets no user namespace, so it could write through /proc/PID/root of the outer bwrap
     * process. It also owns the files in /proc/sys. */
    STRLIST_ADD(argv, "--unshare-pid", "--proc", "/proc", "--remount-ro", "/proc");
}

/* Stores bwrap's path in `runner`. Returns its BWRAP_HAS_ flags, or -1. */
static int find_and_probe_runner(const struct sandbox_config *sandbox, char runner[PATH_MAX],
                                 struct error *err)
{
    if (runner_find(sandbox->grants, "bwrap", runner, err) < 0)
        return -1;
    return bwrap_probe_features(runner, sandbox->flags, err);
}

static bool has_feature(const struct sandbox_config *sandbox, int feature)
{
    int features = find_and_probe_runner(sandbox, (char[PATH_MAX]){}, nullptr);
    return features > 0 && (features & feature);
}

/* --disable-userns needs a user namespace, in which root loses access to other users' files. */
static bool can_disable_userns(const struct sandbox_config *sandbox)
{
    return getuid() != 0 && has_feature(sandbox, BWRAP_HAS_DISABLE_USERNS);
}

/* In a mount namespace that the command creates, a deny or a pin need not be a mount point. */
void bwrap_disable_userns(const struct sandbox_config *sandbox, struct string_list *argv)
{
    if (sandbox->grants->denies.count > 0 && can_disable_userns(sandbox))
        STRLIST_ADD(argv, "--unshare-user", "--disable-userns");
}

void bwrap_add_gaps(const struct sandbox_config *sandbox, struct string_list *gaps)
{
    STRLIST_ADD(gaps,
                "an inherited descriptor can be used to write its file, or below its directory",
                "a FIFO outside the grants can be opened for writing",
                "the mode and times of the terminal can be changed",
                "a file system that is mounted after the command has started is writable");
    if (getuid() == 0)
        strlist_add(gaps,
                    "root can change the mode and times of bwrap, /dev/null and other devices");
    if (!sandbox->direct || !has_feature(sandbox, BWRAP_HAS_BIND_FD))
        strlist_add(gaps, "roots are bound by name, so one that is replaced by a symlink before "
                          "bwrap starts may be followed");
    if (!sandbox->direct && sandbox->executable &&
        runner_check(sandbox->grants, sandbox->executable, nullptr) < 0)
        strlist_add(gaps, "a command can replace the mrw executable, which starts bwrap");
    if (!sandbox->direct && sandbox->grants->denies.count > 0 && !can_disable_userns(sandbox))
        strlist_add(gaps, "from a new user namespace, a command can rename a read-only "
                          "directory inside a writable one");
}

/* Appends the options that a printed argv and a direct launch share. */
static int add_common_options(const struct sandbox_config *sandbox, struct string_list *argv,
                              struct fd_list *inherited, struct error *err)
{
    /* bwrap forwards no signals, so without this, killing it would leave the command running. */
    strlist_add(argv, "--die-with-parent");
    if (sandbox->flags & MRW_NO_NETWORK)
        strlist_add(argv, "--unshare-net");

    /* --ro-bind disables every device, and --dev restores ptys and the safe ones. Its /dev is a
     * writable tmpfs with a private shm, where a write would succeed and then be lost. */
    if (sandbox->grants->policy->mode == MRW_MODE_DANGER_FULL_ACCESS)
        STRLIST_ADD(argv, "--dev-bind", "/", "/");
    else
        STRLIST_ADD(argv, "--ro-bind", "/", "/", "--dev", "/dev", "--ro-bind-try", "/dev/shm",
                    "/dev/shm", "--remount-ro", "/dev");
    bwrap_restrict_root(argv);

    AUTO_STRING_LIST struct string_list sockets = {};
    if (bwrap_add_mounts(sandbox->grants, argv, inherited, err) < 0 ||
        list_denied_sockets(sandbox->grants, &sockets, err) < 0)
        return -1;
    for (size_t i = 0; i < sockets.count; i++)
        STRLIST_ADD(argv, "--ro-bind", "/dev/null", sockets.items[i]);
    return 0;
}

static int probe_bwrap(const struct sandbox_config *sandbox, struct error *err)
{
    return find_and_probe_runner(sandbox, (char[PATH_MAX]){}, err) < 0 ? -1 : 0;
}

static int check_support(const struct sandbox_config *sandbox, struct string_list *gaps,
                         struct error *err)
{
    if (bwrap_check_grants(sandbox->grants, err) < 0)
        return -1;
    bwrap_add_gaps(sandbox, gaps);
    strlist_add(gaps, "of the sockets outside the grants, only the well-known ones are blocked");
    return 0;
}

/* Appends --setenv for each NAME=VALUE of `variables`, which it splits in place. */
static void add_variables(struct string_list *variables, struct string_list *argv)
{
    for (size_t i = 0; i < variables->count; i++) {
        char *value = variables->items[i];
        const char *name = strsep(&value, "=");
        if (*name && value)
            STRLIST_ADD(argv, "--setenv", name, value);
    }
}

static int build_argv(const struct sandbox_config *sandbox, struct string_list *argv,
                      struct error *err)
{
    char runner[PATH_MAX];
    AUTO_STRING_LIST struct string_list variables = {};
    if (runner_find(sandbox->grants, "bwrap", runner, err) < 0 ||
        bwrap_add_runner(sandbox, (char *[]){runner}, 1, argv, err) < 0 ||
        add_common_options(sandbox, argv, nullptr, err) < 0 ||
        sandbox_get_environment_changes(sandbox->grants, environ, &variables, err) < 0)
        return -1;
    add_variables(&variables, argv);
    /* A printed argv has no seccomp filter. --new-session prevents terminal input injection. */
    bwrap_disable_userns(sandbox, argv);
    STRLIST_ADD(argv, "--new-session", "--");
    return argv->arena.failed ? fail_memory(err) : 0;
}

/* bwrap creates each copy with mode 0600. */
static int add_ssh_config_copies(const struct grants *grants, struct string_list *argv,
                                 struct fd_list *inherited, struct error *err)
{
    AUTO_STRING_LIST struct string_list files = {};
    if (list_root_owned_ssh_files(grants, &files, err) < 0)
        return -1;
    for (size_t i = 0; i < files.count; i++) {
        int fd = os_open_nofollow(files.items[i], O_RDONLY, 0);
        if (bwrap_add_fd_option("--ro-bind-data", fd, argv, inherited) == 0)
            strlist_add(argv, files.items[i]);
    }
    return 0;
}

static int build_launch(const struct sandbox_config *sandbox, struct string_list *argv,
                        struct fd_list *inherited, struct error *err)
{
    char runner[PATH_MAX];
    int features = find_and_probe_runner(sandbox, runner, err);
    if (features < 0)
        return -1;
    strlist_add(argv, runner);
    struct fd_list *bind_fds = features & BWRAP_HAS_BIND_FD ? inherited : nullptr;
    if (add_common_options(sandbox, argv, bind_fds, err) < 0 ||
        add_ssh_config_copies(sandbox->grants, argv, inherited, err) < 0)
        return -1;

    /* Without --chdir, bwrap falls back to the home directory if it cannot enter the cwd. */
    char cwd[PATH_MAX];
    if (!os_resolve_path(sandbox->cwd ?: ".", cwd)) {
        fail_errno(err, "bwrap cannot chdir to %s", sandbox->cwd ?: "the current directory");
        return hint(err, "start from a directory that is accessible by its path");
    }
    STRLIST_ADD(argv, "--chdir", cwd);

    /* bwrap starts unconfined, so its environment is empty: LD_PRELOAD might name a file in a root.
     * The command's variables are passed in a file, because every user can read an argv. */
    AUTO_STRING_LIST struct string_list setenv_options = {};
    add_variables(sandbox->environment, &setenv_options);
    strlist_clear(sandbox->environment);
    if (bwrap_add_input_files(&setenv_options, argv, inherited, err) < 0)
        return -1;
    strlist_add(argv, "--");
    return argv->arena.failed ? fail_memory(err) : 0;
}

const struct provider provider_bwrap = {
    .name = "bwrap",
    .denial_signatures = (const char *const[]){"read-only file system", nullptr},
    .failure_signatures = (const char *const[]){"bwrap: ", nullptr},
    .failure_status = BWRAP_FAILURE_STATUS,
    .probe = probe_bwrap,
    .check_support = check_support,
    .build_argv = build_argv,
    .build_launch = build_launch,
};
