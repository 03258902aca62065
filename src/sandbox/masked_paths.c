/* Finds the sockets and ssh configuration files of masked_paths.h. */
#include "sandbox/masked_paths.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/path.h"

constexpr int SSH_FILE_SIZE_MAX = 1 << 20;
constexpr int SSH_FILES_MAX = 64;

static const struct known_socket {
    const char *variable;  /* if set, its value is also a base directory of `pattern` */
    const char *directory; /* the default base directory, or nullptr */
    const char *pattern;
} known_sockets[] = {
    {nullptr, "/run", "docker.sock"},
    {nullptr, "/run", "containerd/containerd.sock"},
    {nullptr, "/run", "podman/podman.sock"},
    {nullptr, "/run", "libvirt/*-sock"},
    {nullptr, "/run", "systemd/private"},
    {nullptr, "/run", "dbus/system_bus_socket"},
    {nullptr, "/run", "screen/*/*"},
    {nullptr, "/var", "lib/incus/unix.socket"},
    {nullptr, "/var", "snap/lxd/common/lxd/unix.socket"},
    {"TMUX_TMPDIR", "/tmp", "tmux-*/*"},
    {"XDG_RUNTIME_DIR", "/run/user/*", "bus"},
    {"XDG_RUNTIME_DIR", "/run/user/*", "systemd/private"},
    {"XDG_RUNTIME_DIR", "/run/user/*", "docker.sock"},
    {"XDG_RUNTIME_DIR", "/run/user/*", "podman/podman.sock"},
    {"XDG_RUNTIME_DIR", "/run/user/*", "emacs/server"},
    {"HOME", nullptr, ".docker/desktop/docker.sock"},
};

static bool is_socket_granted(const struct grants *grants, const char *path)
{
    if (find_containing_grant(&grants->sockets, path))
        return true;
    for (size_t i = 0; i < grants->allows.count; i++)
        if (grants->allows.items[i].sockets && path_is_within(path, grants->allows.items[i].path))
            return true;
    return false;
}

/* Appends the matches of `directory`/`pattern` until `list` has `max_count` items. Only a bounded
 * list is deduplicated, which takes quadratic time. */
static void add_glob_matches(const char *directory, const char *pattern, size_t max_count,
                             struct string_list *list)
{
    char path[PATH_MAX];
    glob_t matches = {};
    if (path_join(path, directory, pattern) == 0)
        list->arena.failed |= glob(path, GLOB_NOSORT, nullptr, &matches) == GLOB_NOSPACE;
    for (size_t i = 0; i < matches.gl_pathc && list->count < max_count; i++)
        if (max_count == SIZE_MAX || !strlist_contains(list, matches.gl_pathv[i]))
            strlist_add(list, matches.gl_pathv[i]);
    globfree(&matches);
}

int list_denied_sockets(const struct grants *grants, struct string_list *paths, struct error *err)
{
    AUTO_STRING_LIST struct string_list matches = {};
    for (size_t i = 0; i < COUNT_OF(known_sockets); i++) {
        const struct known_socket *known = &known_sockets[i];
        if (known->directory)
            add_glob_matches(known->directory, known->pattern, SIZE_MAX, &matches);

        const char *value = known->variable ? getenv(known->variable) : nullptr;
        if (!value || *value != '/')
            continue;
        AUTO_BUFFER struct string_buffer escaped = {};
        for (; *value; value++)
            buffer_printf(&escaped, "%s%c", strchr("*?[\\", *value) ? "\\" : "", *value);
        if (escaped.failed)
            return fail_memory(err);
        add_glob_matches(escaped.data, known->pattern, SIZE_MAX, &matches);
    }

    for (size_t i = 0; i < matches.count; i++) {
        char path[PATH_MAX];
        struct stat status;
        if (realpath(matches.items[i], path) && stat(path, &status) == 0 &&
            S_ISSOCK(status.st_mode) && !is_socket_granted(grants, path) &&
            !strlist_contains(paths, path))
            strlist_add(paths, path);
    }
    return matches.arena.failed || paths->arena.failed ? fail_memory(err) : 0;
}

/* Follows the Include lines of `file`. A missed file only makes ssh fail. */
static void add_included_files(const char *directory, const char *file, struct string_list *files)
{
    static const char keyword[] = "include";
    AUTO_BUFFER struct string_buffer content = {};
    if (read_file_at(AT_FDCWD, file, SSH_FILE_SIZE_MAX, &content) < 0)
        return;
    for (char *rest = content.data, *line; (line = strsep(&rest, "\r\n"));) {
        line += strspn(line, " \t");
        if (strncasecmp(line, keyword, strlen(keyword)) != 0)
            continue;
        line += strlen(keyword);
        for (char *word; (word = strsep(&line, " \t=\""));)
            if (*word)
                add_glob_matches(directory, word, SSH_FILES_MAX, files);
    }
}

/* Appends the root-owned `files` to `paths`. Included files are appended to `files` meanwhile. */
static void collect_root_owned(const struct grants *grants, const char *directory,
                               struct string_list *files, struct string_list *paths)
{
    for (size_t i = 0; i < files->count; i++) {
        char path[PATH_MAX];
        struct stat status;
        if (stat(files->items[i], &status) < 0 || !S_ISREG(status.st_mode))
            continue;
        if (status.st_uid == 0 && status.st_size <= SSH_FILE_SIZE_MAX && !(status.st_mode & 022) &&
            realpath(files->items[i], path) && !grants_allow_write(grants, path) &&
            !strlist_contains(paths, path))
            strlist_add(paths, path);
        add_included_files(directory, files->items[i], files);
    }
    paths->arena.failed |= files->arena.failed;
}

int list_root_owned_ssh_files(const struct grants *grants, struct string_list *paths,
                              struct error *err)
{
    if (geteuid() == 0)
        return 0;
    /* ssh does not check the owner of /etc/ssh/ssh_config itself. */
    AUTO_STRING_LIST struct string_list system_files = {}, user_files = {};
    add_included_files("/etc/ssh", "/etc/ssh/ssh_config", &system_files);
    collect_root_owned(grants, "/etc/ssh", &system_files, paths);

    char directory[PATH_MAX];
    const char *home = grants->policy->config->user_dirs.home;
    if (home && path_join(directory, home, ".ssh") == 0) {
        strlist_printf(&user_files, "%s/config", directory);
        collect_root_owned(grants, directory, &user_files, paths);
    }
    return paths->arena.failed ? fail_memory(err) : 0;
}
