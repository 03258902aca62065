#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/path.h"
#include "base/utf8.h"
#include "cli/operands.h"
#include "cli/output.h"
#include "context/browse/browse.h"
#include "context/codec/context_json.h"
#include "lib/context.h"

static const struct option_spec option_depth = {"depth", "N", .help = "maximum depth (default 2)"};
static const struct option_spec option_limit = {
    "limit", "N", .help = "maximum entries per directory (default 1000, at most 2000)"};
static const struct option_spec option_stat = {
    "stat", .help = "print the path's type, size and modification time instead"};
static const struct option_spec option_offset = {
    "offset", "BYTES", .help = "for a file: the start of the byte range to print"};
static const struct option_spec option_length = {
    "length", "BYTES", .help = "for a file: the maximum length of the byte range to print"};

constexpr int DEPTH_MAX = 32;

struct tree_options {
    mrw_workspace *workspace;
    size_t entry_limit;
    bool json;
};

/* Excludes symlinks, which can form cycles, and .git, which contains no project files. */
static bool should_descend(const mrw_entry *entry, size_t depth)
{
    return depth > 1 && entry->status.type == MRW_TYPE_DIRECTORY && !entry->status.symlink &&
           strcmp(entry->name, ".git") != 0;
}

/* Sets `child` to the listing of `entry`. For an unreadable directory, leaves it nullptr, sets
 * `err` and returns 0. Only other failures, such as a revocation, return -1. */
static int list_child(const struct tree_options *options, const mrw_directory *parent,
                      const mrw_entry *entry, mrw_directory **child, struct error *err)
{
    char path[PATH_MAX];

    if (path_join(path, parent->path, entry->name) < 0)
        fail_errno(err, "cannot list %s", entry->name);
    else
        *child =
            workspace_list(options->workspace, nullptr, path, nullptr, options->entry_limit, err);
    return *child || (err->sys != 0 && err->sys != ENOMEM) ? 0 : -1;
}

/* `list_errno` is the error from listing the entry, or 0. */
static void print_entry(const mrw_entry *entry, int list_errno)
{
    bool is_directory = entry->status.type == MRW_TYPE_DIRECTORY;
    const char *suffix = is_directory ? "/" : "";

    print_styled(stdout, is_directory ? STYLE_BOLD : STYLE_PLAIN, "%s%s", ESCAPED(entry->name),
                 entry->status.symlink ? "@" : suffix);
    if (list_errno)
        printf("  (%s)", strerror(list_errno));
    putchar('\n');
}

/* JSON output has one line per directory, so that the whole tree is never in memory. */
static int print_subtree(const struct tree_options *options, const mrw_directory *directory,
                         size_t depth, const char *indent, struct error *err)
{
    if (options->json && print_json(directory_to_json(directory), err) < 0)
        return -1;
    for (size_t i = 0; i < directory->count; i++) {
        const mrw_entry *entry = directory->entries[i];
        bool is_last = i + 1 == directory->count && !directory->next;
        bool descend = should_descend(entry, depth);
        AUTO_RESULT mrw_directory *child = nullptr;
        if (descend && list_child(options, directory, entry, &child, err) < 0)
            return -1;
        if (!options->json) {
            printf("%s%s", indent, is_last ? "└── " : "├── ");
            print_entry(entry, descend && !child ? err->sys : 0);
        }

        char child_indent[DEPTH_MAX * sizeof("│   ")];
        snprintf(child_indent, sizeof(child_indent), "%s%s", indent, is_last ? "    " : "│   ");
        if (child && print_subtree(options, child, depth - 1, child_indent, err) < 0)
            return -1;
    }
    if (directory->next && !options->json) {
        printf("%s└── ", indent);
        print_styled(stdout, STYLE_DIM, "... %zu more (%zu of %zu shown)",
                     directory->total - directory->count, directory->count, directory->total);
        putchar('\n');
    }
    return 0;
}

static int print_directory(struct invocation *invocation, const char *path, const char *label,
                           struct error *err)
{
    struct tree_options options = {.workspace = invocation->workspace, .json = invocation->json};
    size_t depth = invocation->json ? 1 : 2;

    if (option_get_number(invocation, &option_depth, 1, &depth, err) < 0 ||
        option_get_number(invocation, &option_limit, 1, &options.entry_limit, err) < 0)
        return -1;
    if (depth > DEPTH_MAX)
        return fail(err, MRW_E_USAGE, "--depth: expected at most %d, got %zu", DEPTH_MAX, depth);
    AUTO_RESULT mrw_directory *directory =
        workspace_list(options.workspace, nullptr, path, nullptr, options.entry_limit, err);
    if (!directory)
        return -1;
    if (!invocation->json) {
        print_styled(stdout, STYLE_BOLD, "%s", ESCAPED(directory->path));
        printf(label ? "  (%s)\n" : "%s\n", ESCAPED(label ?: ""));
    }
    return print_subtree(&options, directory, depth, "", err);
}

/* If a root is unreadable, prints the error, continues, and returns exit status 1. */
static int print_workspace(struct invocation *invocation, struct error *err)
{
    AUTO_POLICY_REF struct policy_ref ref = {};
    AUTO_RECORD_STATES struct record_states states = {};
    int status = 0;

    if (invocation_get_policy(invocation, &ref, err) < 0 ||
        config_read_states(ref.config, &states, err) < 0 ||
        print_directory(invocation, ref.config->primary, "primary", err) < 0)
        return -1;
    const struct record_list *roots = &ref.config->lists[MRW_KIND_ROOT];
    for (size_t i = 0; i < roots->count; i++) {
        const struct record_status *root_status = &states.lists[MRW_KIND_ROOT][i];
        if (root_status->state != MRW_STATE_AVAILABLE) {
            record_status_explain(ref.config, MRW_KIND_ROOT, i, root_status, err);
            print_notice("%s", err->message);
            continue;
        }
        if (!invocation->json)
            putchar('\n');
        const struct record *root = &roots->items[i];
        if (print_directory(invocation, root->recorded_path, root->alias, err) == 0)
            continue;
        if (err->sys != EACCES)
            return -1;
        print_error(err);
        status = 1;
    }
    return status;
}

/* Prints `content` with control characters escaped, except for line endings and tabs. */
static void print_escaped_content(const mrw_content *content)
{
    for (const char *cursor = content->data, *end = cursor + content->length; cursor < end;) {
        unsigned character = 0;
        size_t size = utf8_decode(cursor, end - cursor, &character);
        bool is_line_end = *cursor == '\n' || (*cursor == '\r' && cursor[1] == '\n');
        if (size > 0 && (is_line_end || *cursor == '\t' || !is_control_character(character)))
            cursor += fwrite(cursor, size, 1, stdout) ? size : (size_t)(end - cursor);
        else
            printf("\\x%02x", (unsigned char)*cursor++);
    }
}

static int print_file(struct invocation *invocation, const char *path, struct error *err)
{
    size_t offset = 0, length = READ_LENGTH_MAX;
    bool has_length = option_get_value(invocation, &option_length);
    bool has_range = has_length || option_get_value(invocation, &option_offset);

    if (option_get_number(invocation, &option_offset, 0, &offset, err) < 0 ||
        option_get_number(invocation, &option_length, 0, &length, err) < 0)
        return -1;
    const mrw_range range = {offset, length};
    AUTO_RESULT mrw_content *content =
        workspace_read(invocation->workspace, nullptr, path, has_range ? &range : nullptr, err);
    if (!content)
        return -1;
    if (invocation->json)
        return print_json(content_to_json(content), err);
    if (isatty(STDOUT_FILENO))
        print_escaped_content(content);
    else
        fwrite(content->data, 1, content->length, stdout);
    if (content->truncated && (!has_length || content->length < length))
        print_notice("the output is truncated; continue with --offset %zu",
                     offset + content->length);
    return 0;
}

static int print_file_status(const char *path, const mrw_file_status *status, bool json,
                             struct error *err)
{
    if (json)
        return print_json(file_status_to_json(path, status), err);
    char timestamp[64] = "at an unknown time";
    struct tm local_time;
    if (localtime_r(&(time_t){status->modified_ms / 1000}, &local_time))
        strftime(timestamp, sizeof(timestamp), "%F %T", &local_time);
    printf("%s: %s, %" PRIu64 " bytes, modified %s\n", ESCAPED(path),
           get_file_type_name(status->type), status->size, timestamp);
    return 0;
}

static int run_tree(struct invocation *invocation, struct error *err)
{
    char **operands = invocation->operands;
    char target[PATH_MAX], path[PATH_MAX];
    mrw_file_status status;

    if (!operands[0] && !option_get_value(invocation, &option_stat))
        return print_workspace(invocation, err);
    const char *subpath = operands[0] ? operands[1] : nullptr;
    if (resolve_browse_operand(invocation, operands[0] ?: ".", target, err) < 0 ||
        workspace_stat(invocation->workspace, subpath ? target : nullptr, subpath ?: target,
                       &status, path, err) < 0)
        return -1;
    if (option_get_value(invocation, &option_stat))
        return print_file_status(path, &status, invocation->json, err);
    return status.type == MRW_TYPE_DIRECTORY ? print_directory(invocation, path, nullptr, err)
                                             : print_file(invocation, path, err);
}

const struct command command_tree = {
    .name = "tree",
    .operands = {"[ROOT [PATH]]", .max = 2, .kind = VALUE_ROOT},
    .summary = "print the directory tree of the roots",
    .description =
        "Prints the tree of the primary and every granted root, of ROOT, or of PATH within ROOT. A "
        "single operand may also be any path in a granted root. Symlinks are marked with @ and not "
        "followed, and the content of .git is omitted. With --json, each directory is one line, "
        "and the default depth is 1.\n\n"
        "If the path is a file, this prints its first 200 lines, or a range of at most 256 KiB. "
        "PATH cannot escape the root through \"..\" or a symlink.",
    .example = "mrw tree lib --depth 3\nmrw tree lib src/parse.c",
    .options = OPTIONS(&option_depth, &option_limit, &option_stat, &option_offset, &option_length,
                       &option_json),
    .run = run_tree,
};
