/* The ledger's text format: lines of tokens, with percent-encoded paths and hexadecimal numbers.
 * A `file` line belongs to the preceding `root` or `directory` line.
 *
 *     mrw-ledger 1
 *     root PATH
 *     file NAME_INDEX STATE WAS_DELIVERED DIGEST STAT_HASH SIZE ALLOCATED_BYTES SENT_BYTES
 *     directory PATH_RELATIVE_TO_ROOT
 *     end */
#include "context/instructions/ledger.h"

#include <inttypes.h>
#include <string.h>

#include "base/path.h"
#include "base/percent_encoding.h"
#include "base/string_list.h"
#include "base/utf8.h"
#include "config/config.h"

const char *const INSTRUCTION_NAMES[] = {"AGENTS.md", "CLAUDE.md", "AGENTS.local.md",
                                         "CLAUDE.local.md"};

static const char HEX_DIGITS[] = "0123456789abcdef";
static const char SEPARATORS[] = " \r\n";
static const char RESET_HINT[] = "start a new ledger; all instructions are then delivered again";

/* The roots of a workspace, plus as many with an undelivered revocation. */
constexpr int LEDGER_ROOTS_MAX = 2 * RECORDS_MAX;
constexpr int LEDGER_DIRECTORIES_MAX = 2048;

bool ledger_has_directory(const struct ledger_root *root, const char *path)
{
    static_assert(offsetof(struct ledger_directory, path) == 0, "compare_strings() needs this");
    return bsearch(&path, root->directories, root->directory_count, sizeof(*root->directories),
                   compare_strings);
}

struct ledger_directory *ledger_add_directory(struct ledger *ledger, struct ledger_root *root,
                                              const char *path)
{
    const char *copy = arena_copy(&ledger->arena, path);
    struct ledger_directory *items =
        copy ? realloc(root->directories, (root->directory_count + 1) * sizeof(*items)) : nullptr;
    if (!items) {
        ledger->arena.failed = true;
        return nullptr;
    }
    root->directories = items;

    size_t index = root->directory_count++;
    for (; index > 0 && strcmp(items[index - 1].path, path) > 0; index--)
        items[index] = items[index - 1];
    items[index] = (struct ledger_directory){.path = copy};
    return &items[index];
}

struct ledger_root *ledger_add_root(struct ledger *ledger, const char *path)
{
    struct ledger_root *root =
        ARENA_APPEND(&ledger->arena, ledger->roots, ledger->root_count, (struct ledger_root){});
    if (!root || !ledger_add_directory(ledger, root, path))
        return nullptr;
    root->path = root->directories[0].path;
    return root;
}

void ledger_clear(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->root_count; i++)
        free(ledger->roots[i].directories);
    arena_clear(&ledger->arena);
    *ledger = (struct ledger){};
}

static int fail_too_large(struct error *err)
{
    fail(err, MRW_E_TOO_LARGE, "the ledger exceeds the limit of %d directories or %d KiB",
         LEDGER_DIRECTORIES_MAX, LEDGER_SIZE_MAX / 1024);
    return hint(err, "%s", RESET_HINT);
}

struct ledger_parser {
    struct ledger *ledger;
    char *cursor; /* into a copy of the text, which is tokenized in place */
    struct ledger_root *root;
    struct ledger_directory *directory;
    size_t directory_count;
};

/* Returns "" at the end of the text. */
static char *read_token(struct ledger_parser *parser)
{
    parser->cursor += strspn(parser->cursor, SEPARATORS);
    char *token = parser->cursor;
    while ((unsigned char)*parser->cursor > ' ')
        parser->cursor++;
    if (strspn(parser->cursor, SEPARATORS) > 0)
        *parser->cursor++ = '\0';
    return token;
}

static bool parse_number(struct ledger_parser *parser, uint64_t max, uint64_t *number)
{
    const char *token = read_token(parser);
    size_t length = strspn(token, HEX_DIGITS);
    *number = strtoull(token, nullptr, 16);
    return length > 0 && length <= 16 && !token[length] && *number <= max;
}

static bool parse_root(struct ledger_parser *parser)
{
    char *path = read_token(parser);
    if (!percent_decode(path) || !path_is_normalized(path) || !path_is_below(path, "/") ||
        parser->ledger->root_count == LEDGER_ROOTS_MAX)
        return false;
    parser->root = ledger_add_root(parser->ledger, path);
    parser->directory = parser->root ? parser->root->directories : nullptr;
    return parser->root;
}

static bool parse_directory(struct ledger_parser *parser)
{
    char path[PATH_MAX], *relative_path = read_token(parser);
    if (!parser->directory || !percent_decode(relative_path) ||
        path_join(path, parser->root->path, relative_path) < 0 || !path_is_normalized(path) ||
        !path_is_below(path, parser->root->path) || strcmp(path, parser->directory->path) <= 0 ||
        ++parser->directory_count > LEDGER_DIRECTORIES_MAX)
        return false;
    parser->directory = ledger_add_directory(parser->ledger, parser->root, path);
    return parser->directory;
}

static bool parse_file(struct ledger_parser *parser)
{
    uint64_t name_index, state, was_delivered;
    if (!parser->directory || !parse_number(parser, INSTRUCTION_NAME_COUNT - 1, &name_index) ||
        !parse_number(parser, DELIVERY_SENT, &state) || !parse_number(parser, 1, &was_delivered))
        return false;
    struct ledger_file *file = &parser->directory->files[name_index];
    file->state = (enum delivery_state)state;
    file->was_delivered = was_delivered;
    if (file->state == DELIVERY_ABSENT)
        return true;

    const char *digest = read_token(parser);
    if (strspn(digest, HEX_DIGITS) != DIGEST_LENGTH || digest[DIGEST_LENGTH])
        return false;
    memcpy(file->digest, digest, sizeof(file->digest));
    return parse_number(parser, UINT64_MAX, &file->stat_hash) &&
           parse_number(parser, INT64_MAX, &file->size) &&
           parse_number(parser, BUDGET_MAX, &file->allocated_bytes) &&
           parse_number(parser, BUDGET_MAX, &file->sent_bytes);
}

static bool parse_lines(struct ledger_parser *parser)
{
    const char *token = read_token(parser);
    if (!*token)
        return true;
    if (strcmp(token, "mrw-ledger") != 0 || strcmp(read_token(parser), "1") != 0)
        return false;
    while (strcmp(token = read_token(parser), "end") != 0) {
        bool valid = strcmp(token, "file") == 0        ? parse_file(parser)
                     : strcmp(token, "root") == 0      ? parse_root(parser)
                     : strcmp(token, "directory") == 0 ? parse_directory(parser)
                                                       : false;
        if (!valid)
            return false;
    }
    return !*read_token(parser);
}

int ledger_parse(struct ledger *ledger, const char *bytes, size_t length, struct error *err)
{
    if (length == 0)
        return 0;
    if (length > LEDGER_SIZE_MAX)
        return fail_too_large(err);
    AUTO_FREE char *copy = strndup(bytes, length);
    if (!copy)
        return fail_memory(err);

    struct ledger_parser parser = {ledger,
                                   .cursor = copy + utf8_get_bom_length(copy, strlen(copy))};
    if (strlen(copy) == length && parse_lines(&parser))
        return 0;
    if (ledger->arena.failed)
        return fail_memory(err);
    fail(err, MRW_E_INVALID_FILE, "the ledger is corrupt, or its format version is unsupported");
    return hint(err, "%s", RESET_HINT);
}

static void format_files(const struct ledger_directory *directory, struct string_buffer *out)
{
    for (size_t i = 0; i < INSTRUCTION_NAME_COUNT; i++) {
        const struct ledger_file *file = &directory->files[i];
        if (file->state != DELIVERY_ABSENT || file->was_delivered)
            buffer_printf(out, "\nfile %zx %x %x", i, file->state, file->was_delivered);
        if (file->state != DELIVERY_ABSENT)
            buffer_printf(out, " %s %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64, file->digest,
                          file->stat_hash, file->size, file->allocated_bytes, file->sent_bytes);
    }
}

int ledger_format(const struct ledger *ledger, struct string_buffer *out, struct error *err)
{
    size_t root_count = 0, directory_count = 0;
    buffer_append(out, "mrw-ledger 1");
    for (size_t r = 0; r < ledger->root_count; r++) {
        const struct ledger_root *root = &ledger->roots[r];
        if (!root->path)
            continue;
        for (size_t d = 0; d < root->directory_count; d++) {
            const char *path = root->directories[d].path;
            buffer_append(out, d == 0 ? "\nroot " : "\ndirectory ");
            percent_encode(out, d == 0 ? path : path + strlen(root->path) + 1);
            format_files(&root->directories[d], out);
        }
        root_count++;
        directory_count += root->directory_count - 1;
    }
    buffer_append(out, "\nend\n");

    if (out->failed)
        return fail_memory(err);
    if (out->length > LEDGER_SIZE_MAX || root_count > LEDGER_ROOTS_MAX ||
        directory_count > LEDGER_DIRECTORIES_MAX)
        return fail_too_large(err);
    return 0;
}
