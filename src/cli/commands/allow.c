#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "cli/mutation.h"
#include "config/record_lookup.h"

/* Maps a preset name to its directories. Each directory is an array of path patterns, and the
 * first pattern that can be expanded is used. */
static const char PRESETS_JSON[] = {
#embed "../data/presets.json"
};

/* Expands a leading "~" or $VARIABLE. Returns false if the variable is not an absolute path. */
static bool expand_pattern(const char *pattern, char out[PATH_MAX])
{
    char name[64];

    if (pattern[0] != '$')
        return path_expand_argument(out, pattern) == 0;
    const char *suffix = pattern + strcspn(pattern, "/");
    snprintf(name, sizeof(name), "%.*s", (int)(suffix - pattern - 1), pattern + 1);
    const char *value = getenv(name);
    if (!value || value[0] != '/')
        return false;
    /* GOPATH is a list whose first entry contains the cache. In other variables, ':' is literal. */
    size_t length = strcmp(name, "GOPATH") == 0 ? strcspn(value, ":") : strlen(value);
    return snprintf(out, PATH_MAX, "%.*s%s", (int)length, value, suffix) < PATH_MAX;
}

/* Appends the directories of `preset` that are not yet allowed, or with --remove those that are.
 * Creates a missing directory, because only an existing one can be granted. */
static int collect_preset(struct invocation *invocation, const cJSON *preset,
                          struct string_list *paths, struct error *err)
{
    bool removing = option_get_value(invocation, &option_remove);
    AUTO_POLICY_REF struct policy_ref ref = {};
    char path[PATH_MAX];

    if (invocation_get_policy(invocation, &ref, err) < 0)
        return -1;
    for (const cJSON *directory = preset->child; directory; directory = directory->next) {
        const cJSON *pattern = directory->child;
        while (pattern && !expand_pattern(pattern->valuestring, path))
            pattern = pattern->next;
        if (!pattern)
            return fail(err, MRW_E_MISSING, "the preset %s needs a home directory", preset->string);

        bool allowed = config_find_record(ref.config, MRW_KIND_ALLOWANCE, path, nullptr, err) >= 0;
        if (allowed != removing || strlist_contains(paths, path))
            continue;
        if (!removing && make_directories(path, 0777) < 0) {
            fail_errno(err, "cannot create the cache directory %s", path);
            return hint(err, "if `mrw allow` is confined, run it outside `mrw run`");
        }
        strlist_add(paths, path);
    }
    return 0;
}

static int run_allow(struct invocation *invocation, struct error *err)
{
    static const char *const labels[] = {"allowed", "no longer allowed:"};
    bool removing = option_get_value(invocation, &option_remove);
    bool may_be_misspelled = false;
    AUTO_STRING_LIST struct string_list paths = {};
    char path[PATH_MAX];

    AUTO_JSON cJSON *presets =
        json_parse(PRESETS_JSON, sizeof(PRESETS_JSON), MRW_E_INVALID_FILE, err);
    if (!presets)
        return -1;
    for (char **operand = invocation->operands; *operand; operand++) {
        const cJSON *preset = json_get(presets, *operand);
        if (preset ? collect_preset(invocation, preset, &paths, err) < 0
                   : expand_path_operand(path, *operand, err) < 0)
            return -1;
        if (!preset)
            strlist_add(&paths, removing ? get_record_reference(path, *operand) : path);
        may_be_misspelled |= !preset && !strchr(*operand, '/');
    }
    if (paths.arena.failed)
        return fail_memory(err);
    if (paths.count == 0) {
        fail(err, removing ? MRW_E_NOT_FOUND : MRW_E_DUPLICATE, "the preset %s is %s allowed",
             invocation->operands[0], removing ? "not" : "already");
        return hint(err, "see the allowances with: mrw list");
    }

    int result = update_list(invocation, "paths", paths.items, labels, err);
    if (result < 0 && err->code == MRW_E_MISSING && may_be_misspelled)
        hint(err, "specify an existing directory or socket, or a preset: %s",
             invocation->command->operands.choices);
    return result;
}

const struct command command_allow = {
    .name = "allow",
    .operands = {"DIR-SOCKET-OR-PRESET...", .min = 1, .max = UNLIMITED, .kind = VALUE_FILE,
                 .choices = "cargo go maven gradle npm pip"},
    .summary = "grant a cache directory or a socket",
    .description = "Makes a directory writable without adding it as a root, such as a download "
                   "cache, or lets commands connect to a Unix socket. The socket's server is not "
                   "confined. Allowances apply in every mode except read-only.\n\n"
                   "The presets cargo, go, maven, gradle, npm and pip grant that tool's download "
                   "cache and create it if it is missing. They never grant the tool's executables "
                   "or configuration. For a directory with the name of a preset, use ./cargo.",
    .example = "mrw allow cargo\nmrw allow ~/.cache/ccache",
    .options = OPTIONS(&option_remove, &option_accept_redirect, &option_json),
    .run = run_allow,
};
