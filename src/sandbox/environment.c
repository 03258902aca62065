/* The default temp and cache directories are not writable in a sandbox, so their variables are
 * redirected to the workspace's cache directory. No grant depends on this. */
#include "sandbox/environment.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/path.h"

/* MODE:TOOL, or only MODE if the strictest cap applies. */
#define CALLER_VARIABLE "MRW_CALLER"

static const struct redirection {
    const char *name;
    const char *target;       /* the new value, relative to the cache directory */
    const char *default_path; /* relative to the home directory; set if a preset can allow it */
    const char *write_path;   /* the subdirectory of `default_path` that the tool writes, if any */
    bool only_if_set;         /* if it is unset, the tool uses an earlier variable of the table */
    bool must_exist;
} redirections[] = {
    {"TMPDIR", "tmp", .must_exist = true},
    {"TMP", "tmp", .only_if_set = true, .must_exist = true},
    {"TEMP", "tmp", .only_if_set = true, .must_exist = true},
    {"TMPPREFIX", "tmp/zsh", .only_if_set = false},
    {"CCACHE_TEMPDIR", "tmp/ccache", .only_if_set = false},
    {"XDG_CACHE_HOME", "cache", .default_path = ".cache"},
    {"npm_config_cache", "cache/npm", .default_path = ".npm", .write_path = "_cacache"},
    {"NPM_CONFIG_CACHE", "cache/npm", .only_if_set = true},
    {"CCACHE_DIR", "cache/ccache", .default_path = ".cache/ccache", .only_if_set = true},
    {"GOCACHE", "cache/go-build", .default_path = ".cache/go-build", .only_if_set = true},
    {"PIP_CACHE_DIR", "cache/pip", .default_path = ".cache/pip", .only_if_set = true},
    {"UV_CACHE_DIR", "cache/uv", .default_path = ".cache/uv", .only_if_set = true},
    {"YARN_CACHE_FOLDER", "cache/yarn", .default_path = ".cache/yarn", .only_if_set = true},
};

/* Returns the entry of `envp` with the same name as `variable`, which is NAME or NAME=VALUE. */
static const char *find_entry(char *const envp[], const char *variable)
{
    size_t length = strcspn(variable, "=");
    for (; envp && *envp; envp++)
        if (**envp == *variable && strncmp(*envp, variable, length) == 0 && (*envp)[length] == '=')
            return *envp;
    return nullptr;
}

const char *environment_get(char *const envp[], const char *name)
{
    const char *entry = find_entry(envp, name);
    return entry ? entry + strlen(name) + 1 : nullptr;
}

bool environment_references_directory(const char *entries, size_t size, const char *directory)
{
    for (const char *entry = entries; entry < entries + size; entry += strlen(entry) + 1) {
        for (size_t i = 0; i < COUNT_OF(redirections); i++) {
            const char *value =
                environment_get((char *[]){(char *)entry, nullptr}, redirections[i].name);
            if (value && path_is_within(value, directory))
                return true;
        }
    }
    return false;
}

/* Returns the workspace's directory for temp files and caches, or nullptr if it is not granted. */
static const char *get_cache_directory(const struct grants *grants)
{
    for (size_t i = 0; !grants->policy->unconfined && i < grants->allows.count; i++)
        if (grants->allows.items[i].kind == RULE_WORKSPACE_TEMP)
            return grants->allows.items[i].path;
    return nullptr;
}

bool environment_read_caller(mrw_caller *caller)
{
    const char *value = getenv(CALLER_VARIABLE);
    char mode[32];

    if (!value)
        return false;
    snprintf(mode, sizeof(mode), "%.*s", (int)strcspn(value, ":"), value);
    if (mode_parse(mode, &caller->mode, nullptr) < 0)
        return false;
    const char *separator = strchr(value, ':');
    caller->tool = separator ? separator + 1 : nullptr;
    return true;
}

static bool is_path_writable(const struct grants *grants, const char *value, bool must_exist)
{
    char path[PATH_MAX];
    struct stat status;
    return value[0] == '/' && path_resolve(path, value, true) == 0 &&
           grants_allow_write(grants, path) &&
           (!must_exist || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)));
}

/* Whether the tool's default directory is writable. If so, its path is in `path`. */
static bool is_default_writable(const struct grants *grants, const struct redirection *variable,
                                char path[PATH_MAX])
{
    const char *home = grants->policy->config->user_dirs.home;
    if (!home || !variable->default_path || path_join(path, home, variable->default_path) < 0)
        return false;
    if (!variable->write_path)
        return grants_allow_write(grants, path);
    char subdirectory[PATH_MAX];
    return path_join(subdirectory, path, variable->write_path) == 0 &&
           grants_allow_write(grants, subdirectory);
}

/* mkdir() does not follow a symlink at `name`, the only component that a command can replace. */
static int create_subdirectory(const char *parent, const char *name, struct error *err)
{
    char path[PATH_MAX];
    if (path_join(path, parent, name) == 0 && (mkdir(path, 0700) == 0 || errno == EEXIST))
        return 0;
    error_set_errno(err, "cannot create %s/%s", parent, name);
    return hint(err, "`mrw clean` empties the workspace's cache directory");
}

int sandbox_get_environment_changes(const struct grants *grants, char *const envp[],
                                    struct string_list *changes, struct error *err)
{
    const struct config *config = grants->policy->config;
    strlist_printf(changes, "MRW_WORKSPACE=%s", config->primary);
    strlist_printf(changes, "MRW_HOME=%s", config->user_dirs.state_dir);

    const char *tool = grants->policy->tool;
    strlist_printf(changes, CALLER_VARIABLE "=%s%s%s", mode_get_name(grants->policy->mode),
                   tool ? ":" : "", tool ?: "");

    const char *cache = get_cache_directory(grants);
    if (cache && (create_subdirectory(cache, "tmp", err) < 0 ||
                  create_subdirectory(cache, "cache", err) < 0))
        return -1;

    for (size_t i = 0; cache && i < COUNT_OF(redirections); i++) {
        const struct redirection *variable = &redirections[i];
        const char *value = environment_get(envp, variable->name);
        if (value && is_path_writable(grants, value, variable->must_exist))
            continue;
        char default_path[PATH_MAX];
        bool use_default = is_default_writable(grants, variable, default_path);
        if (use_default && (value || variable->only_if_set))
            strlist_printf(changes, "%s=%s", variable->name, default_path);
        else if (!use_default && (value || !variable->only_if_set))
            strlist_printf(changes, "%s=%s/%s", variable->name, cache, variable->target);
    }
    return changes->arena.failed ? fail_memory(err) : 0;
}

int environment_build(const struct grants *grants, char *const envp[], char *const overrides[],
                      struct string_list *out, struct error *err)
{
    AUTO_STRING_LIST struct string_list changes = {};
    if (sandbox_get_environment_changes(grants, envp, &changes, err) < 0)
        return -1;
    for (; envp && *envp; envp++)
        if (!find_entry(changes.items, *envp) && !find_entry(overrides, *envp))
            strlist_add(out, *envp);
    for (size_t i = 0; i < changes.count; i++)
        if (!find_entry(overrides, changes.items[i]))
            strlist_add(out, changes.items[i]);
    strlist_add_all(out, overrides);
    return out->arena.failed ? fail_memory(err) : 0;
}
