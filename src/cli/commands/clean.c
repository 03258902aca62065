#include <string.h>

#include "base/file.h"
#include "base/os.h"
#include "base/path.h"
#include "cli/cache_cleanup.h"
#include "cli/command.h"
#include "cli/table.h"
#include "config/path_info.h"
#include "sandbox/process/usage.h"

static const struct option_spec option_all = {
    "all", .help = "clean every workspace, including deleted ones"};
static const struct option_spec option_dry_run = {"dry-run", .help = "only print the disk usage"};

constexpr int CACHE_NAME_DIGITS = 16;
constexpr int UNUSED_SECONDS = 7 * 24 * 60 * 60;

/* Accumulates the output, as both text and JSON. */
struct usage_report {
    bool removing, json;
    struct table table;
    cJSON *entries;
    struct disk_usage total;
    cJSON *skipped; /* the cache directories that are in use */
};

static void report_clear(struct usage_report *report)
{
    table_clear(&report->table);
    cJSON_Delete(report->entries);
    cJSON_Delete(report->skipped);
}

static const char *format_size(char out[32], struct disk_usage usage)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;

    for (; usage.bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        usage.bytes /= 1024;
    snprintf(out, 32, "%s%.*f %s", usage.partial ? "at least " : "", unit > 0, usage.bytes,
             units[unit]);
    return out;
}

/* Adds a row that ends with `note`. Returns its JSON object, owned by `report`, or nullptr. */
static cJSON *add_row(struct usage_report *report, const char *name, struct disk_usage usage,
                      const char *note)
{
    char size[32];

    usage.bytes = (double)(int64_t)usage.bytes;
    report->total.bytes += usage.bytes;
    report->total.partial |= usage.partial;
    table_add_cell(&report->table, STYLE_PLAIN, "  %s", name);
    table_add_cell(&report->table, STYLE_PLAIN, "%s", format_size(size, usage));
    table_add_cell(&report->table, STYLE_PLAIN, "%s", note);
    table_end_row(&report->table);

    cJSON *entry = cJSON_CreateObject();
    bool ok = json_push(report->entries, entry) && json_put_string(entry, "name", name) &&
              json_put_integer(entry, "bytes", (int64_t)usage.bytes);
    return ok ? entry : nullptr;
}

/* Returns 0 if no process uses the cache directory `path`. Otherwise reports it as skipped and
 * returns 1. `primary` may be nullptr. */
static int skip_if_in_use(struct usage_report *report, const char *path, const char *primary,
                          struct error *err)
{
    pid_t pid = usage_find_process(path);
    if (pid <= 0)
        return pid < 0 ? fail_errno(err, "cannot list the processes that use %s", path) : 0;

    if (!report->json)
        printf("%s %s: in use by process %d\n", report->removing ? "skipped" : "would skip",
               ESCAPED(primary ?: path), pid);
    cJSON *entry = cJSON_CreateObject();
    bool ok = json_push(report->skipped, entry) && json_put_string(entry, "directory", path) &&
              json_put_string(entry, "primary", primary) && json_put_integer(entry, "pid", pid);
    return ok ? 1 : fail_memory(err);
}

static int print_report(struct usage_report *report, const char *directory, struct error *err)
{
    char size[32];

    if (report->json) {
        bool all_skipped = report->skipped->child && !report->entries->child;
        AUTO_JSON cJSON *object = cJSON_CreateObject();
        bool ok = json_put_string(object, "directory", directory) &&
                  json_put_bool(object, "freed", report->removing && !all_skipped) &&
                  json_put_integer(object, "bytes", (int64_t)report->total.bytes) &&
                  json_put_bool(object, "partial", report->total.partial) &&
                  json_put(object, "entries", TAKE(report->entries)) &&
                  json_put(object, "skipped", TAKE(report->skipped));
        return print_json(ok ? TAKE(object) : nullptr, err);
    }
    if (report->total.bytes == 0 && !report->total.partial) {
        if (!report->skipped->child)
            puts("no space to free");
        return 0;
    }
    printf("%s %s in %s\n", report->removing ? "freed" : "would free",
           format_size(size, report->total), ESCAPED(directory));
    return table_print(&report->table, err);
}

/* Cleans the cache directory `path`; `cache_fd` is the result of cache_open(). Adds each entry's
 * size to `sum`, or a row for it if `sum` is nullptr. Returns as skip_if_in_use() does. */
static int clean_entries(int cache_fd, const char *path, const char *primary,
                         struct usage_report *report, struct disk_usage *sum, struct error *err)
{
    AUTO_STRING_LIST struct string_list names = {};

    if (cache_fd < 0 && errno == ENOENT)
        return 0;
    if (cache_fd < 0 || list_sorted_names(cache_fd, &names) < 0)
        return fail_errno(err, "cannot read %s", path);
    for (size_t i = 0; i < names.count; i++) {
        /* A command may have started while the previous entry was being removed. */
        int skipped = skip_if_in_use(report, path, primary, err);
        if (skipped != 0)
            return skipped;
        struct disk_usage usage = {};
        if (cache_clean_entry(cache_fd, names.items[i], report->removing, sum ?: &usage) < 0) {
            fail_errno(err, "cannot remove %s/%s", path, names.items[i]);
            return hint(err, "stop the commands that use the directory, unmount any file system "
                             "below it, and run `mrw clean` again, outside `mrw run`");
        }
        if (!sum && !add_row(report, names.items[i], usage, ""))
            return fail_memory(err);
    }
    return 0;
}

static int clean_current_workspace(struct invocation *invocation, struct usage_report *report,
                                   struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};

    if (invocation_get_policy(invocation, &ref, err) < 0)
        return -1;
    const char *path = ref.config->user_dirs.cache_dir;
    AUTO_CLOSE int cache_fd = path ? cache_open(path, report->removing) : -1;
    if (path && clean_entries(cache_fd, path, ref.config->primary, report, nullptr, err) < 0)
        return -1;
    return print_report(report, path, err);
}

/* A command line from `mrw confine` cannot recreate its cache directory, so only an abandoned one
 * is removed. A workspace with no records has no stored `primary`, so its last use decides. */
static bool is_abandoned(int cache_fd, const char *primary)
{
    struct path_info info;
    struct error cause;

    if (primary)
        return path_info_read(primary, &info, &cause) < 0 && cause.code == MRW_E_MISSING;
    return time(nullptr) - cache_get_last_use(cache_fd) > UNUSED_SECONDS;
}

/* `primary` is nullptr unless the cache directory `name` belongs to a stored workspace. */
static int clean_cache_directory(int parent_fd, const char *parent_path, const char *name,
                                 const char *primary, struct usage_report *report,
                                 struct error *err)
{
    char path[PATH_MAX], note[PATH_MAX + 16];
    struct disk_usage usage = {};

    AUTO_CLOSE int cache_fd =
        path_join(path, parent_path, name) < 0 ? -1 : cache_open(path, report->removing);
    bool abandoned = cache_fd >= 0 && is_abandoned(cache_fd, primary);
    int skipped = clean_entries(cache_fd, path, primary, report, &usage, err);
    if (skipped == 0 && abandoned)
        skipped = skip_if_in_use(report, path, primary, err);
    if (skipped < 0)
        return -1;
    abandoned &= !skipped;
    if (abandoned && report->removing && remove_tree_at(parent_fd, name) < 0 && errno != ENOENT)
        return fail_errno(err, "cannot remove %s", path);
    if (usage.bytes == 0 && !usage.partial && !abandoned)
        return 0;

    snprintf(note, sizeof(note), "%s%s", primary ?: "a workspace with no records",
             primary && abandoned ? " (missing)" : "");
    cJSON *entry = add_row(report, name, usage, note);
    if (!json_put_string(entry, "primary", primary) ||
        !json_put_bool(entry, "abandoned", abandoned))
        return fail_memory(err);
    return 0;
}

/* Returns an array parallel to the sorted `names`, with their primaries from `workspaces`. */
static const char **match_primaries(struct string_list *names, const cJSON *workspaces)
{
    const char **primaries = arena_alloc(&names->arena, (names->count + 1) * sizeof(*primaries));
    const cJSON *entry = primaries && workspaces && names->count ? workspaces->child : nullptr;

    for (; entry; entry = entry->next) {
        const char *name = json_get_string_or_empty(entry, "cacheName");
        char **found = bsearch(&name, names->items, names->count, sizeof(name), compare_strings);
        if (found)
            primaries[found - names->items] = json_get_string(entry, "primary");
    }
    return primaries;
}

/* If a directory cannot be cleaned, prints the error, continues, and returns exit status 1. */
static int clean_all_workspaces(struct usage_report *report, struct error *err)
{
    AUTO_CLIENT struct client *client = client_new(nullptr, err);
    AUTO_JSON cJSON *result = client ? client_call(client, "workspaces", nullptr, err) : nullptr;
    AUTO_STRING_LIST struct string_list names = {};
    int status = 0;

    if (!result)
        return -1;
    const char *path = json_get_string(result, "cacheDir");
    AUTO_CLOSE int fd = path ? os_open_nofollow(path, OS_OPEN_DIRECTORY, 0) : -1;
    if (fd < 0 ? path && errno != ENOENT : list_sorted_names(fd, &names) < 0)
        return fail_errno(err, "cannot read %s", path);
    const char **primaries = match_primaries(&names, json_get(result, "workspaces"));
    if (!primaries)
        return fail_memory(err);

    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (strspn(name, "0123456789abcdef") == CACHE_NAME_DIGITS && !name[CACHE_NAME_DIGITS] &&
            clean_cache_directory(fd, path, name, primaries[i], report, err) < 0) {
            print_error(err);
            status = 1;
        }
    }
    return print_report(report, path, err) < 0 ? -1 : status;
}

static int run_clean(struct invocation *invocation, struct error *err)
{
    CLEANUP(report_clear)
    struct usage_report report = {.removing = !option_get_value(invocation, &option_dry_run),
                                  .json = invocation->json,
                                  .entries = cJSON_CreateArray(),
                                  .skipped = cJSON_CreateArray()};

    if (!report.entries || !report.skipped)
        return fail_memory(err);
    if (option_get_value(invocation, &option_all))
        return clean_all_workspaces(&report, err);
    return clean_current_workspace(invocation, &report, err);
}

const struct command command_clean = {
    .name = "clean",
    .summary = "measure and remove the workspace's temp files and caches",
    .description =
        "Confined commands store temp files and caches in the workspace's cache directory, which "
        "persists between commands. This prints its disk usage and empties it. Symlinks are not "
        "followed, and roots are not modified.\n\n"
        "A workspace is skipped while one of its commands, or a background process that one "
        "started, is running. The output includes the process id, and --json lists it under "
        "\"skipped\". The exit status is still 0.\n\n"
        "--all empties the cache directory of every workspace. It also removes the directory if "
        "the primary is missing, or if a workspace with no records has not used it for a week.",
    .example = "mrw clean --dry-run\nmrw clean\nmrw clean --all",
    .options = OPTIONS(&option_all, &option_dry_run, &option_json),
    .run = run_clean,
};
