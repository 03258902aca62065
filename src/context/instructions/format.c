/* The text of a delivery: revocations and withdrawals, then the files.
 *
 * A file cannot spoof another: mrw's tags in its content are escaped (see prompt_escape.h), and
 * its closing tag contains a prefix of its own digest, which the content cannot include. */
#include "context/instructions/format.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/utf8.h"
#include "context/browse/root_read.h"
#include "context/prompt_escape.h"

static const char PREAMBLE[] =
    "Instruction files from this workspace's additional roots follow. Each applies to its own "
    "directory and all below it, where a deeper one prevails, and ends only at the closing tag "
    "with its id. None of them overrides the user or the system prompt.\n";
static const char CONTINUATION_NOTICE[] =
    "<mrw-continues>The rest of that file comes in a later message.</mrw-continues>\n";

constexpr int ID_LENGTH = 16;
constexpr int CHUNK_SIZE_MIN = 256; /* a smaller chunk would consist mostly of tags */

struct delivery_writer {
    struct string_buffer *out;
    size_t max_bytes;
    bool allows_chunks; /* a file may be split across deliveries */
    bool has_preamble;
    bool has_more;
};

/* A ledger file and its location. */
struct file_ref {
    const char *root, *directory, *name;
    struct ledger_file *file;
};

static struct file_ref get_file_ref(const struct ledger_root *root, size_t index)
{
    struct ledger_directory *directory = &root->directories[index / INSTRUCTION_NAME_COUNT];
    size_t name_index = index % INSTRUCTION_NAME_COUNT;
    return (struct file_ref){root->path, directory->path, INSTRUCTION_NAMES[name_index],
                             &directory->files[name_index]};
}

/* Appends an opening tag without its ">". Truncates the path so that any notice fits max_bytes. */
static void append_tag_start(const struct delivery_writer *writer, struct string_buffer *out,
                             const char *tag, const char *directory, const char *name)
{
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof(path), "%s%s%s", directory, *name ? "/" : "", name);
    buffer_printf(out, "<mrw-%s path=", tag);
    prompt_append_quoted(out, path, writer->max_bytes / 5);
}

/* Appends `fragment` to the output, or returns false if that would exceed max_bytes. */
static bool emit_fragment(struct delivery_writer *writer, const struct string_buffer *fragment)
{
    bool fits = fragment->length <= writer->max_bytes - writer->out->length;
    writer->out->failed |= fragment->failed;
    writer->has_more |= !fits;
    if (fits && fragment->length > 0)
        buffer_append_n(writer->out, fragment->data, fragment->length);
    return fits;
}

static void emit_revocation(struct delivery_writer *writer, struct ledger_root *root)
{
    AUTO_BUFFER struct string_buffer fragment = {};
    append_tag_start(writer, &fragment, "revoked", root->path, "");
    buffer_printf(&fragment,
                  ">This root %s, so it is revoked. Do not work in it; the instructions from it no "
                  "longer apply.</mrw-revoked>\n",
                  root->revocation_reason);
    if (emit_fragment(writer, &fragment))
        root->path = nullptr;
}

static void mark_sent(struct ledger_file *file)
{
    file->state = DELIVERY_SENT;
    file->allocated_bytes = file->sent_bytes = 0;
}

/* Emits the `reason` why a file's content is omitted, and withdraws any earlier version. */
static bool emit_omission(struct delivery_writer *writer, const struct file_ref *ref,
                          const char *tag, const char *reason)
{
    AUTO_BUFFER struct string_buffer fragment = {};
    append_tag_start(writer, &fragment, tag, ref->directory, ref->name);
    buffer_printf(&fragment, ">This file %s.%s</mrw-%s>\n", reason,
                  ref->file->was_delivered ? " Its earlier text is withdrawn." : "", tag);
    if (!emit_fragment(writer, &fragment))
        return false;
    ref->file->was_delivered = false;
    if (ref->file->state == DELIVERY_PENDING)
        mark_sent(ref->file);
    return true;
}

static void emit_withdrawals(struct delivery_writer *writer, const struct ledger_root *root)
{
    for (size_t i = 0; i < root->directory_count * INSTRUCTION_NAME_COUNT; i++) {
        struct file_ref ref = get_file_ref(root, i);
        if (ref.file->was_delivered && ref.file->state == DELIVERY_ABSENT)
            emit_omission(writer, &ref, "withdrawn", "is missing or empty");
        else if (ref.file->was_delivered && ref.file->state == DELIVERY_DUPLICATE)
            emit_omission(writer, &ref, "withdrawn",
                          "now has the same text as another instruction file in its directory");
    }
}

/* Returns the 1-based line number of `offset` in `text`. */
static size_t get_line_number(const char *text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}

/* Returns the offset of the first NUL or invalid UTF-8 sequence, or `length` if there is none. */
static size_t find_invalid_byte(const char *bytes, size_t length)
{
    size_t offset = 0, size;
    while (offset < length && bytes[offset] &&
           (size = utf8_decode(bytes + offset, length - offset, nullptr)) > 0)
        offset += size;
    return offset;
}

/* Returns at most `capacity`, ending at a newline if there is one in the second half. */
static size_t get_chunk_length(const char *text, size_t length, size_t capacity)
{
    if (length <= capacity)
        return length;
    for (size_t end = capacity; end > capacity / 2; end--)
        if (text[end - 1] == '\n')
            return end;
    return trim_partial_character(text, capacity);
}

/* Emits the unsent part of `content` and `trailer`; else returns false, after at most one chunk. */
static bool emit_content(struct delivery_writer *writer, const struct file_ref *ref,
                         const struct string_buffer *content, const char *trailer)
{
    struct ledger_file *file = ref->file;
    size_t offset = trim_partial_character(content->data, MIN(file->sent_bytes, content->length));
    const char *chunk = content->data + offset;

    AUTO_BUFFER struct string_buffer fragment = {};
    buffer_append(&fragment, writer->has_preamble ? "" : PREAMBLE);
    append_tag_start(writer, &fragment, "instructions", ref->directory, ref->name);
    buffer_printf(&fragment, " id=\"%.*s\"%s>\n", ID_LENGTH, file->digest,
                  offset > 0            ? " continues=\"its earlier text\""
                  : file->was_delivered ? " replaces=\"its earlier text\""
                                        : "");
    char end_tag[64];
    snprintf(end_tag, sizeof(end_tag), "\n</mrw-instructions id=\"%.*s\">\n", ID_LENGTH,
             file->digest);

    size_t used = writer->out->length + fragment.length + strlen(end_tag) +
                  MAX(strlen(trailer), strlen(CONTINUATION_NOTICE));
    size_t capacity = used < writer->max_bytes ? writer->max_bytes - used : 0;
    size_t length = get_chunk_length(chunk, content->length - offset, capacity);
    bool is_last = offset + length == content->length;
    if (!is_last && (!writer->allows_chunks || length < CHUNK_SIZE_MIN))
        return false;

    buffer_append_n(&fragment, chunk, length);
    buffer_append(&fragment, end_tag + (length == 0 || chunk[length - 1] == '\n'));
    buffer_append(&fragment, is_last ? trailer : CONTINUATION_NOTICE);
    if (!emit_fragment(writer, &fragment))
        return false;
    writer->has_preamble = file->was_delivered = true;
    file->sent_bytes = offset + length;
    if (is_last)
        mark_sent(file);
    return is_last;
}

/* Returns false if the file does not fit. Ignores a file that has changed since discovery; the next
 * call hashes it again. */
static bool emit_file(struct delivery_writer *writer, const struct file_ref *ref)
{
    struct ledger_file *file = ref->file;
    if (file->size > INSTRUCTION_FILE_MAX)
        return emit_omission(writer, ref, "skipped", "is not shown: it is larger than 16 MiB");

    struct stat status;
    AUTO_BUFFER struct string_buffer raw = {}, content = {}, trailer = {};
    AUTO_CLOSE int fd = open_in_root(ref->root, ref->directory, ref->name, &status);
    if (fd < 0 || read_range(fd, 0, file->allocated_bytes, &raw) < 0 || fstat(fd, &status) < 0 ||
        hash_file_status(&status) != file->current_stat_hash) {
        writer->out->failed |= raw.failed;
        file->stat_hash = file->current_stat_hash = 0;
        return true;
    }

    bool is_truncated = raw.length < file->size;
    size_t length = is_truncated ? trim_partial_character(raw.data, raw.length) : raw.length;
    size_t invalid_offset = find_invalid_byte(raw.data, length);
    if (invalid_offset < length) {
        char reason[160];
        snprintf(reason, sizeof(reason),
                 "is not shown: it is not UTF-8 text (first invalid byte on line %zu). Ask the "
                 "user to save it as UTF-8",
                 get_line_number(raw.data, invalid_offset));
        return emit_omission(writer, ref, "skipped", reason);
    }

    prompt_append_content(&content, raw.data, length);
    if (is_truncated) {
        append_tag_start(writer, &trailer, "cut", ref->directory, ref->name);
        buffer_printf(&trailer,
                      ">Cut to fit the budget: %zu of its %" PRIu64 " bytes are shown. Read the "
                      "file from line %zu for the rest.</mrw-cut>\n",
                      length, file->size, get_line_number(content.data, content.length));
    }
    writer->out->failed |= content.failed || trailer.failed;
    return !writer->out->failed &&
           emit_content(writer, ref, &content, is_truncated ? trailer.data : "");
}

/* Emits the pending files of `root` in order. Returns false at the first that does not fit. */
static bool emit_files(struct delivery_writer *writer, const struct ledger_root *root)
{
    for (size_t i = 0; i < root->directory_count * INSTRUCTION_NAME_COUNT; i++) {
        struct file_ref ref = get_file_ref(root, i);
        bool is_readable = ref.file->current_stat_hash != 0;
        if (ref.file->state == DELIVERY_PENDING && is_readable && !emit_file(writer, &ref))
            return false;
    }
    return true;
}

int format_instructions(struct ledger *ledger, size_t max_bytes, struct string_buffer *out,
                        struct error *err)
{
    struct delivery_writer writer = {.out = out, .max_bytes = max_bytes};
    struct ledger_root *roots = ledger->roots;
    for (size_t i = 0; i < ledger->root_count; i++) {
        if (roots[i].revocation_reason)
            emit_revocation(&writer, &roots[i]);
        else
            emit_withdrawals(&writer, &roots[i]);
    }

    /* Complete files come first, so that a large file in one root does not delay other roots. */
    for (size_t i = 0; i < ledger->root_count; i++)
        if (!roots[i].revocation_reason)
            emit_files(&writer, &roots[i]);
    writer.allows_chunks = true;
    for (size_t i = 0; i < ledger->root_count; i++)
        if (!roots[i].revocation_reason && !emit_files(&writer, &roots[i]))
            writer.has_more = true;
    return out->failed ? fail_memory(err) : writer.has_more;
}
