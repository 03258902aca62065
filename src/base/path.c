#include "base/path.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/hash.h"
#include "base/os.h"

constexpr int LINKS_MAX = 40; /* the kernel's limit */

/* Returns 1 for ".", 2 for "..", else 0. */
static int count_dots(const char *component)
{
    int count = component[0] != '.' ? 0 : component[1] != '.' ? 1 : 2;
    return component[count] == '/' || component[count] == '\0' ? count : 0;
}

bool path_is_normalized(const char *path)
{
    if (!path || path[0] != '/')
        return false;
    if (path[1] == '\0')
        return true;

    /* Dots are rarer than slashes, so this takes a few library calls regardless of depth. */
    for (const char *dot = path; (dot = strchr(dot + 1, '.'));)
        if (dot[-1] == '/' && count_dots(dot))
            return false;
    size_t length = strlen(path);
    return length < PATH_MAX && path[length - 1] != '/' && !strstr(path, "//");
}

bool path_is_within(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    return length > 0 && strncmp(path, directory, length) == 0 &&
           (length == 1 || path[length] == '/' || path[length] == '\0');
}

bool path_is_below(const char *path, const char *directory)
{
    return path_is_within(path, directory) && strcmp(path, directory) != 0;
}

bool path_overlaps(const char *a, const char *b)
{
    return path_is_within(a, b) || path_is_within(b, a);
}

int path_compare(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    int rank_a = *a == '/' ? 1 : *a ? (unsigned char)*a + 1 : 0;
    int rank_b = *b == '/' ? 1 : *b ? (unsigned char)*b + 1 : 0;
    return rank_a - rank_b;
}

const char *path_get_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_strip_name(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash || strcmp(path, "/") == 0)
        return false;
    slash[slash == path] = '\0';
    return true;
}

int path_copy(char out[PATH_MAX], const char *path)
{
    size_t length = strlen(path);
    if (length >= PATH_MAX)
        return fail_with_errno(ENAMETOOLONG);
    memmove(out, path, length + 1);
    return 0;
}

static int append_component(char path[PATH_MAX], const char *name, size_t length)
{
    size_t end = strlen(path);
    if (end + 1 + length >= PATH_MAX)
        return fail_with_errno(ENAMETOOLONG);
    if (end == 0 || path[end - 1] != '/')
        path[end++] = '/';
    memcpy(path + end, name, length);
    path[end + length] = '\0';
    return 0;
}

int path_join(char out[PATH_MAX], const char *directory, const char *name)
{
    if (name[0] == '/')
        return path_copy(out, name);
    return path_copy(out, directory) < 0 ? -1 : append_component(out, name, strlen(name));
}

/* Appends the components of `rest` to normalized `path`. `before_parent`, unless NULL, is called
 * before each ".." is applied, and may modify or reject `path`. */
static int append_normalized(char path[PATH_MAX], const char *rest, int (*before_parent)(char *))
{
    for (size_t length; *(rest += strspn(rest, "/")); rest += length) {
        length = strcspn(rest, "/");
        if (count_dots(rest) == 2) {
            if (before_parent && before_parent(path) < 0)
                return -1;
            path_strip_name(path);
        } else if (count_dots(rest) == 0 && append_component(path, rest, length) < 0) {
            return -1;
        }
    }
    return 0;
}

static int normalize_components(char out[PATH_MAX], const char *path, int (*before_parent)(char *))
{
    char result[PATH_MAX];

    strcpy(result, "/");
    return append_normalized(result, path, before_parent) < 0 ? -1 : path_copy(out, result);
}

int path_join_hashed(char out[PATH_MAX], const char *directory, const char *subdirectory,
                     const char *key)
{
    char name[17];

    snprintf(name, sizeof(name), "%016" PRIx64, hash_bytes(key, strlen(key)));
    return path_join(out, directory, subdirectory) < 0 ? -1 : path_join(out, out, name);
}

int path_normalize(char out[PATH_MAX], const char *path)
{
    return normalize_components(out, path, nullptr);
}

bool path_resolve_install_relative(char out[PATH_MAX], const char *path, const char *relative,
                                   const char *inverse)
{
    char round_trip[PATH_MAX];

    return path_join(out, path, relative) == 0 && path_normalize(out, out) == 0 &&
           path_join(round_trip, out, inverse) == 0 &&
           path_normalize(round_trip, round_trip) == 0 && strcmp(round_trip, path) == 0;
}

int path_read_link(char out[PATH_MAX], const char *path)
{
    ssize_t length = readlink(path, out, PATH_MAX - 1);
    if (length < 0 || length >= PATH_MAX)
        return -1;
    out[length] = '\0';
    return 0;
}

/* In the kernel, ".." after a symlink resolves to the parent of the symlink's target. */
static int resolve_if_link(char *path)
{
    char target[PATH_MAX];

    if (path_read_link(target, path) < 0)
        return errno == EINVAL ? 0 : -1;
    return os_resolve_path(path, target) ? path_copy(path, target) : -1;
}

int path_normalize_physical(char out[PATH_MAX], const char *path)
{
    return normalize_components(out, path, resolve_if_link);
}

/* As in the kernel, ".." after a nonexistent directory is an error. */
static int reject_parent(char *)
{
    return fail_with_errno(ENOENT);
}

/* Resolves the longest existing, searchable prefix of `path`. Returns the remainder. */
static const char *resolve_existing_prefix(char out[PATH_MAX], const char *path)
{
    char prefix[PATH_MAX];

    path_copy(prefix, path);
    while (!os_resolve_path(prefix, out))
        if ((errno != ENOENT && errno != ENOTDIR && errno != EACCES) || !path_strip_name(prefix))
            return nullptr;
    path += strlen(prefix);
    return path + strspn(path, "/");
}

static int resolve_symlinks(char out[PATH_MAX], char pending[PATH_MAX])
{
    for (int link_count = 0; link_count <= LINKS_MAX; link_count++) {
        const char *rest = resolve_existing_prefix(out, pending);
        if (!rest || !*rest)
            return rest ? 0 : -1;

        /* The first component that did not resolve is either absent or a dangling link. */
        char next[PATH_MAX], target[PATH_MAX];
        size_t length = strcspn(rest, "/");
        path_copy(next, out);
        if (append_component(next, rest, length) < 0)
            return -1;
        if (path_read_link(target, next) < 0)
            return append_normalized(out, rest, reject_parent);

        rest += length + strspn(rest + length, "/");
        if (path_join(next, out, target) < 0 || (*rest && path_join(next, next, rest) < 0))
            return -1;
        path_copy(pending, next);
    }
    return fail_with_errno(ELOOP);
}

int path_resolve(char out[PATH_MAX], const char *path, bool follow)
{
    char pending[PATH_MAX], name[NAME_MAX + 1];

    if (path[0] != '/')
        return fail_with_errno(EINVAL);
    if (path_copy(pending, path) < 0)
        return -1;
    for (size_t end = strlen(pending); end > 1 && pending[end - 1] == '/';)
        pending[--end] = '\0';

    const char *last = path_get_name(pending);
    size_t length = strlen(last);
    if (follow || length == 0 || count_dots(last))
        return resolve_symlinks(out, pending);
    if (length > NAME_MAX)
        return fail_with_errno(ENAMETOOLONG);
    memcpy(name, last, length + 1);
    path_strip_name(pending);
    return resolve_symlinks(out, pending) < 0 ? -1 : append_component(out, name, length);
}

int path_resolve_trusted(char out[PATH_MAX], const char *path,
                         bool (*is_trusted)(const void *context, const char *entry),
                         const void *context)
{
    char pending[PATH_MAX], target[PATH_MAX];
    int link_count = 0;

    if (path[0] != '/')
        return fail_with_errno(EINVAL);
    if (path_copy(pending, path) < 0)
        return -1;
    path_copy(out, "/");
    for (char *rest = pending, *name; (name = strsep(&rest, "/"));) {
        if (strcmp(name, "..") == 0 && !is_trusted(context, out))
            return fail_with_errno(EACCES);
        if (append_normalized(out, name, nullptr) < 0)
            return -1;
        if (path_read_link(target, out) < 0)
            continue;
        if (++link_count > LINKS_MAX)
            return fail_with_errno(ELOOP);
        if (!is_trusted(context, out))
            return fail_with_errno(EACCES);

        if (rest && path_join(target, target, rest + strspn(rest, "/")) < 0)
            return -1;
        path_strip_name(out);
        if (target[0] == '/')
            path_copy(out, "/");
        rest = strcpy(pending, target);
    }
    return 0;
}

const char *path_get_home(void)
{
    static thread_local char buffer[1024];
    struct passwd entry, *found = nullptr;

    const char *home = getenv("HOME");
    if (home && home[0] == '/')
        return home;
    getpwuid_r(geteuid(), &entry, buffer, sizeof(buffer), &found);
    return found && found->pw_dir[0] == '/' ? found->pw_dir : nullptr;
}

static int join_home(char out[PATH_MAX], const char *rest)
{
    const char *home = path_get_home();
    return home ? path_join(out, home, rest + strspn(rest, "/")) : fail_with_errno(ENOENT);
}

int path_expand_argument(char out[PATH_MAX], const char *argument)
{
    if (argument[0] == '\0')
        return fail_with_errno(ENOENT);
    if (argument[0] == '/')
        return path_copy(out, argument);
    if (argument[0] == '~' && (argument[1] == '/' || argument[1] == '\0'))
        return join_home(out, argument + 1);
    char cwd[PATH_MAX];
    return getcwd(cwd, sizeof(cwd)) ? path_join(out, cwd, argument) : -1;
}

int path_get_xdg_directory(char out[PATH_MAX], const char *variable, const char *fallback)
{
    const char *base = variable ? getenv(variable) : nullptr;
    if ((base && base[0] == '/' ? path_copy(out, base) : join_home(out, fallback)) < 0)
        return -1;
    return path_join(out, out, "mrw");
}
