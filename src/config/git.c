/* A confined command can write a root's .git file, so its content is untrusted. The target is
 * accepted only if no confined command can have created it and it refers back to the root. */
#include "config/git.h"

#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/os.h"
#include "base/path.h"
#include "base/utf8.h"
#include "config/grant_history.h"
#include "config/path_rules.h"

constexpr int FILE_SIZE_MAX = 1024 * 1024;

/* Returns 1 on success, 0 if `name` is not a readable regular file, and -1 on resource exhaustion.
 */
static int read_git_file(const char *directory, const char *name, struct string_buffer *content)
{
    char path[PATH_MAX];
    struct stat status;

    if (path_join(path, directory, name) < 0 || lstat(path, &status) < 0 ||
        !S_ISREG(status.st_mode))
        return 0;
    if (read_file_at(AT_FDCWD, path, FILE_SIZE_MAX, content) < 0)
        return errno == ENOMEM || errno == EMFILE || errno == ENFILE ? -1 : 0;
    while (content->length > 0 && strchr("\r\n", content->data[content->length - 1]))
        content->data[--content->length] = '\0';
    return 1;
}

/* Unquotes a value of git's config in place. */
static char *unquote_value(char *value)
{
    char *out = value, *value_end = value;
    bool quoted = false;

    for (const char *in = value; *in && (quoted || !strchr("#;", *in)); in++) {
        if (*in == '"') {
            quoted = !quoted;
            continue;
        }
        in += *in == '\\' && in[1];
        *out++ = *in;
        if (quoted || !strchr(" \t", *in))
            value_end = out;
    }
    *value_end = '\0';
    return value;
}

/* Returns the last core.worktree value in `config`, or NULL. Tokenizes `config` in place. */
static const char *parse_core_worktree(struct string_buffer *config)
{
    const char *value = nullptr;
    bool in_core = false;
    char *rest = config->data + utf8_get_bom_length(config->data, config->length);

    for (char *line; (line = strsep(&rest, "\r\n"));) {
        line += strspn(line, " \t");
        if (line[0] == '[') {
            in_core = strncasecmp(line, "[core]", 6) == 0;
        } else if (in_core && strncasecmp(line, "worktree", 8) == 0) {
            line += 8 + strspn(line + 8, " \t");
            if (line[0] == '=')
                value = unquote_value(line + 1 + strspn(line + 1, " \t"));
        }
    }
    return value;
}

/* Compares lexically, because a confined command may have created a symlink in `link`. */
static bool link_matches_path(const char *git_dir, const char *link, const char *expected)
{
    char path[PATH_MAX];
    return link && path_join(path, git_dir, link) == 0 && path_normalize(path, path) == 0 &&
           strcmp(path, expected) == 0;
}

/* A linked worktree's directory is COMMON/worktrees/NAME, and its `gitdir` names the .git file.
 * COMMON is found by that position, since `commondir` becomes writable with it. */
static int resolve_linked_worktree(const char *git_dir, const char *root, char common[PATH_MAX])
{
    AUTO_BUFFER struct string_buffer link = {};
    char git_file[PATH_MAX];

    path_copy(common, git_dir);
    if (!path_strip_name(common) || strcmp(path_get_name(common), "worktrees") != 0 ||
        !path_strip_name(common) || path_join(git_file, root, ".git") < 0)
        return 0;
    int found = read_git_file(git_dir, "gitdir", &link);
    return found > 0 ? link_matches_path(git_dir, link.data, git_file) : found;
}

/* A submodule's directory is a repository whose core.worktree names the root. Sparse checkouts
 * move that key to config.worktree. */
static int resolve_submodule(const char *git_dir, const char *root, char common[PATH_MAX])
{
    static const char *const files[] = {"config", "config.worktree"};

    path_copy(common, git_dir);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO_BUFFER struct string_buffer config = {};
        int found = read_git_file(git_dir, files[i], &config);
        if (found < 0 || (found && link_matches_path(git_dir, parse_core_worktree(&config), root)))
            return found;
    }
    return 0;
}

static bool has_entry(const char *directory, const char *name)
{
    char path[PATH_MAX];
    struct stat status;
    return path_join(path, directory, name) == 0 && lstat(path, &status) == 0;
}

bool git_is_repository(const char *directory)
{
    return has_entry(directory, "HEAD") && has_entry(directory, "objects") &&
           has_entry(directory, "refs");
}

/* Whether another rule can make `directory` writable in any mode except danger-full-access. */
static bool is_otherwise_writable(const struct config *config, const char *directory)
{
    const struct user_dirs *user_dirs = &config->user_dirs;

    return config_overlaps_path(config, directory) ||
           find_shared_temp_directory(config, directory) ||
           (user_dirs->cache_dir && path_overlaps(directory, user_dirs->cache_dir));
}

bool git_has_repository_component(const char *path)
{
    for (const char *dot = path; (dot = strchr(dot + 1, '.'));) {
        size_t length = strcspn(dot, "/");
        if ((length == 4 && strncmp(dot, ".git", 4) == 0) ||
            (length == 5 && strncmp(dot - 1, "/.bare", 6) == 0))
            return true;
    }
    return false;
}

int git_resolve_link(const char *root, char out[PATH_MAX])
{
    static const char prefix[] = "gitdir: ";
    AUTO_BUFFER struct string_buffer git_file = {};
    char target[PATH_MAX], git_dir[PATH_MAX];

    int found = read_git_file(root, ".git", &git_file);
    if (found <= 0)
        return found;
    if (strncmp(git_file.data, prefix, strlen(prefix)) != 0 ||
        path_join(target, root, git_file.data + strlen(prefix)) < 0 ||
        !os_resolve_path(target, git_dir))
        return 0;

    found = resolve_linked_worktree(git_dir, root, out);
    if (found == 0)
        found = resolve_submodule(git_dir, root, out);
    return found > 0 ? git_has_repository_component(out) && git_is_repository(out) : found;
}

int git_find_external_directory(const struct config *config, const char *root, char out[PATH_MAX])
{
    int found = git_resolve_link(root, out);
    if (found <= 0)
        return found;
    if (is_otherwise_writable(config, out) ||
        check_not_reserved(out, &config->user_dirs, nullptr) < 0)
        return 0;
    return grant_history_check_link(config, root, out);
}

bool git_is_top_level(const char *directory)
{
    return has_entry(directory, ".git");
}

bool git_find_top_level(char path[PATH_MAX], const char *home)
{
    char parent[PATH_MAX];
    struct stat status;

    while (!git_is_top_level(path)) {
        path_copy(parent, path);
        if (!path_strip_name(parent) || parent[1] == '\0' ||
            (home && path_is_within(home, parent)) || stat(parent, &status) < 0 ||
            (status.st_mode & S_ISVTX))
            return false;
        path_copy(path, parent);
    }
    return true;
}
