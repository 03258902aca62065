/* Parses a host's sandbox command line: see argv_parser.h. */
#include "sandbox/widen/argv_parser.h"

#include <string.h>

#include "base/path.h"

/* The rows of FLAGS whose position matters, or that the code refers to. */
enum flag_id {
    BWRAP_RO_BIND,
    BWRAP_TMPFS,
    BWRAP_BIND,
    LANDLOCK_RW_NULL,
    LANDLOCK_RW_TEMP,
    LANDLOCK_RW_WORKSPACE,
    SEATBELT_PROFILE,
    WINDOWS_WORKSPACE,
    WINDOWS_MODE,
    WINDOWS_WRITE_SID,
    WINDOWS_TEMP_WRITE_SID,
};

/* An option matches the first unused row that accepts its name and values. */
static const struct flag {
    enum dialect dialect;
    const char *name;
    int arity;
    const char *fixed_value; /* if set, every value must equal it */
    bool required;
} FLAGS[] = {
    [BWRAP_RO_BIND] = {DIALECT_BWRAP, "--ro-bind", 2, "/", true},
    [BWRAP_TMPFS] = {DIALECT_BWRAP, "--tmpfs", 1, "/tmp", false},
    [BWRAP_BIND] = {DIALECT_BWRAP, "--bind", 2, nullptr, false},
    [LANDLOCK_RW_NULL] = {DIALECT_LANDLOCK, "--rw", 1, "/dev/null", false},
    [LANDLOCK_RW_TEMP] = {DIALECT_LANDLOCK, "--rw", 1, "/tmp", false},
    [LANDLOCK_RW_WORKSPACE] = {DIALECT_LANDLOCK, "--rw", 1, nullptr, false},
    [SEATBELT_PROFILE] = {DIALECT_SEATBELT, "-p", 1, nullptr, true},
    [WINDOWS_WORKSPACE] = {DIALECT_WINDOWS_ACL, "--workspace", 1, nullptr, true},
    [WINDOWS_MODE] = {DIALECT_WINDOWS_ACL, "--mode", 1, nullptr, true},
    [WINDOWS_WRITE_SID] = {DIALECT_WINDOWS_ACL, "--write-sid", 1, nullptr, false},
    [WINDOWS_TEMP_WRITE_SID] = {DIALECT_WINDOWS_ACL, "--temp-write-sid", 1, nullptr, false},
    {DIALECT_BWRAP, "--dev", 1, "/dev", false},
    {DIALECT_BWRAP, "--proc", 1, "/proc", false},
    {DIALECT_BWRAP, "--unshare-pid", 0, nullptr, false},
    {DIALECT_BWRAP, "--die-with-parent", 0, nullptr, false},
    {DIALECT_LANDLOCK, "--ro", 1, "/", true},
    {DIALECT_WINDOWS_ACL, "--temp", 1, nullptr, true},
};

#define fail_dialect(err, ...)                           \
    (fail(err, MRW_E_DIALECT_UNRECOGNIZED, __VA_ARGS__), \
     hint(err, "`mrw widen --help` lists the formats; `mrw confine` builds a full command line"))

static bool is_equal(const char *argument, const char *expected)
{
    return strcmp(argument, expected) == 0;
}

static const struct flag *find_flag(const char *argument)
{
    for (const struct flag *flag = FLAGS; flag < FLAGS + COUNT_OF(FLAGS); flag++)
        if (is_equal(argument, flag->name))
            return flag;
    return nullptr;
}

/* The first known flag determines the dialect, since a custom runner may have any name. An earlier
 * flag is an error, unless it belongs to a wrapper that executes bwrap. */
static int find_options(struct host_command *host, struct error *err)
{
    char *const *argv = host->argv;
    if (!argv[0] || argv[0][0] == '-' || !argv[0][0])
        return fail_dialect(err, "the command line does not start with a runner");

    const char *unknown_flag = nullptr;
    for (size_t i = 1; argv[i] && !is_equal(argv[i], "--"); i++) {
        const struct flag *flag = find_flag(argv[i]);
        if (flag) {
            host->dialect = flag->dialect;
            host->options = i;
            if (!unknown_flag ||
                (flag->dialect == DIALECT_BWRAP && is_equal(path_get_name(argv[i - 1]), "bwrap") &&
                 !is_equal(path_get_name(argv[0]), "bwrap")))
                return 0;
            return fail_dialect(err, "%s is an unknown flag", unknown_flag);
        }
        if (!unknown_flag && argv[i][0] == '-')
            unknown_flag = argv[i];
    }
    const char *runners = "bwrap, landlock-run, sandbox-exec or the Windows ACL runner";
    return fail_dialect(err, "%s has none of the flags of %s", argv[0], runners);
}

static bool accepts_values(const struct flag *flag, char *const values[])
{
    for (int i = 0; flag->fixed_value && i < flag->arity; i++)
        if (!is_equal(values[i], flag->fixed_value))
            return false;
    return true;
}

/* Returns the number of arguments that the option at `index` occupies. */
static int parse_option(const struct host_command *host, size_t index, size_t indexes[],
                        struct error *err)
{
    const char *name = host->argv[index];
    char *const *values = host->argv + index + 1;
    const struct flag *first = find_flag(name);
    if (name[0] != '-')
        return fail_dialect(err, "expected a flag or --, got '%s'", name);
    if (!first || first->dialect != host->dialect)
        return fail_dialect(err, "%s is an unknown flag", name);
    for (int i = 0; i < first->arity; i++)
        if (!values[i] || values[i][0] == '-' || !values[i][0])
            return fail_dialect(err, "%s requires a value", name);

    bool repeated = false;
    for (const struct flag *flag = first; flag < FLAGS + COUNT_OF(FLAGS); flag++) {
        size_t *slot = &indexes[flag - FLAGS];
        if (!is_equal(name, flag->name) || !accepts_values(flag, values))
            continue;
        if (!*slot) {
            *slot = index;
            return 1 + flag->arity;
        }
        repeated = true;
        /* A second /tmp is the workspace. */
        if (flag != &FLAGS[LANDLOCK_RW_TEMP])
            break;
    }
    return repeated ? fail_dialect(err, "%s is repeated", name)
                    : fail_dialect(err, "%s is supported only for %s", name, first->fixed_value);
}

static int parse_options(struct host_command *host, size_t indexes[], struct error *err)
{
    size_t index = host->options;
    while (host->argv[index] && !is_equal(host->argv[index], "--")) {
        int length = parse_option(host, index, indexes, err);
        if (length < 0)
            return -1;
        index += length;
    }
    if (!host->argv[index] || !host->argv[index + 1])
        return fail_dialect(err, "the flags are not followed by -- and a command");
    host->separator = index;

    for (size_t id = 0; id < COUNT_OF(FLAGS); id++)
        if (FLAGS[id].dialect == host->dialect && FLAGS[id].required && !indexes[id])
            return fail_dialect(err, "%s is missing", FLAGS[id].name);
    return 0;
}

static int require_absolute(const char *path, struct error *err)
{
    return path[0] == '/' ? 0 : fail_dialect(err, "the granted path '%s' is not absolute", path);
}

/* If an argv has no mode option, a workspace grant implies workspace-write. */
static int grant_workspace(struct host_command *host, const char *path, struct error *err)
{
    host->workspace = path;
    host->mode = MRW_MODE_WORKSPACE_WRITE;
    return require_absolute(path, err);
}

static int interpret_bwrap(struct host_command *host, const size_t indexes[], struct error *err)
{
    size_t bind = indexes[BWRAP_BIND];
    host->private_temp = indexes[BWRAP_TMPFS];
    if (!bind)
        return 0;
    if (bind < indexes[BWRAP_RO_BIND] || bind < indexes[BWRAP_TMPFS])
        return fail_dialect(err, "--bind precedes a mount that could hide it");
    if (!is_equal(host->argv[bind + 1], host->argv[bind + 2]))
        return fail_dialect(err, "--bind source %s differs from its target %s",
                            host->argv[bind + 1], host->argv[bind + 2]);
    return grant_workspace(host, host->argv[bind + 1], err);
}

static int interpret_landlock(struct host_command *host, const size_t indexes[], struct error *err)
{
    size_t temp = indexes[LANDLOCK_RW_TEMP], workspace = indexes[LANDLOCK_RW_WORKSPACE];
    if (temp)
        host->temps[host->temp_count++] = (struct host_temp){host->argv[temp + 1], temp, 2};
    return workspace ? grant_workspace(host, host->argv[workspace + 1], err) : 0;
}

static bool skip_prefix(const char **cursor, const char *expected)
{
    size_t length = strlen(expected);
    bool found = strncmp(*cursor, expected, length) == 0;
    *cursor += found ? length : 0;
    return found;
}

/* Reads a Scheme string from after its opening quote to after its closing one. */
static bool parse_string(const char **cursor, char *out)
{
    while (!skip_prefix(cursor, "\"")) {
        if (skip_prefix(cursor, "\\") ? **cursor != '\\' && **cursor != '"' : !**cursor)
            return false;
        *out++ = *(*cursor)++;
    }
    return true;
}

/* Parses the grants of `profile`: the workspace, then the temp directories. */
static int interpret_seatbelt(struct host_command *host, const char *profile, struct error *err)
{
    const char *cursor = profile;
    if (!skip_prefix(&cursor, "(version 1) (allow default) (deny file-write*)"
                              " (allow file-write* (literal \"/dev/null\"))"))
        return fail_dialect(err, "the profile does not start by denying all writes but /dev/null");
    if (!*cursor)
        return 0;

    bool valid = skip_prefix(&cursor, " (allow file-write*");
    for (const char *rule = cursor; valid && skip_prefix(&cursor, " (subpath \""); rule = cursor) {
        char *path = arena_alloc(&host->arena, strlen(cursor) + 1);
        if (!path)
            return fail_memory(err);
        valid = parse_string(&cursor, path) && skip_prefix(&cursor, ")") &&
                host->temp_count < HOST_TEMPS_MAX;
        if (!valid)
            break;
        struct host_temp temp = {path, rule - profile, cursor - rule};
        if (host->workspace)
            host->temps[host->temp_count++] = temp;
        if ((host->workspace ? require_absolute(path, err) : grant_workspace(host, path, err)) < 0)
            return -1;
    }
    if (valid && host->workspace && is_equal(cursor, ")"))
        return 0;
    return fail_dialect(err, "the profile has an unknown rule near byte %td", cursor - profile);
}

static int interpret_windows_acl(struct host_command *host, const size_t indexes[],
                                 struct error *err)
{
    const char *mode = host->argv[indexes[WINDOWS_MODE] + 1];
    if (is_equal(mode, mode_get_name(MRW_MODE_WORKSPACE_WRITE)))
        host->mode = MRW_MODE_WORKSPACE_WRITE;
    else if (!is_equal(mode, mode_get_name(MRW_MODE_READ_ONLY)))
        return fail_dialect(err, "%s is an unknown mode", mode);
    if (!indexes[WINDOWS_WRITE_SID] != !indexes[WINDOWS_TEMP_WRITE_SID])
        return fail_dialect(err, "--write-sid and --temp-write-sid must be used together");
    host->workspace = host->argv[indexes[WINDOWS_WORKSPACE] + 1];
    return 0;
}

int host_command_parse(char *const argv[], struct host_command *host, struct error *err)
{
    host->argv = argv;
    host->mode = MRW_MODE_READ_ONLY;
    size_t indexes[COUNT_OF(FLAGS)] = {}; /* the argv index of each row's option, or 0 */
    if (find_options(host, err) < 0 || parse_options(host, indexes, err) < 0)
        return -1;

    switch (host->dialect) {
    case DIALECT_BWRAP:
        return interpret_bwrap(host, indexes, err);
    case DIALECT_LANDLOCK:
        return interpret_landlock(host, indexes, err);
    case DIALECT_SEATBELT:
        return interpret_seatbelt(host, argv[indexes[SEATBELT_PROFILE] + 1], err);
    default:
        return interpret_windows_acl(host, indexes, err);
    }
}

void host_command_clear(struct host_command *host)
{
    arena_clear(&host->arena);
    *host = (struct host_command){};
}
