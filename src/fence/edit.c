#include "fence/edit.h"

#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/utf8.h"
#include "fence/parent_directory.h"
#include "fence/write.h"

constexpr int EDIT_SIZE_MAX = 256 * 1024 * 1024;

/* Appends `bytes` with line endings converted to `line_end`. Returns CRLF count minus LF count. */
static long append_with_line_ends(struct string_buffer *out, const char *bytes, size_t length,
                                  const char *line_end)
{
    const char *end = bytes + length;
    long balance = 0;

    buffer_reserve(out, length);
    for (const char *newline; (newline = memchr(bytes, '\n', end - bytes)); bytes = newline + 1) {
        bool crlf = newline > bytes && newline[-1] == '\r';
        buffer_append_n(out, bytes, newline - bytes - crlf);
        buffer_append(out, line_end);
        balance += crlf ? 1 : -1;
    }
    buffer_append_n(out, bytes, end - bytes);
    return balance;
}

/* Advances `original` by the bytes that correspond to `length` bytes of its LF copy. */
static const char *advance_original(const char *original, size_t length)
{
    const char *end = original + length;

    for (const char *cr; (cr = memchr(original, '\r', end - original)); original = cr + 1)
        end += cr[1] == '\n';
    return end;
}

static const char *find_text(const struct string_buffer *haystack, const char *from,
                             const struct string_buffer *needle)
{
    return memmem(from, haystack->data + haystack->length - from, needle->data, needle->length);
}

/* Returns the number of replacements. */
static int apply_edit(const char *path, const char *old_text, const char *new_text,
                      bool replace_all, const struct string_buffer *content,
                      struct string_buffer *result, struct error *err)
{
    AUTO_BUFFER struct string_buffer copy = {}, old = {}, new = {};
    size_t bom = utf8_get_bom_length(content->data, content->length);
    const char *original = content->data + bom;

    /* Text copied from the start of the file may include the BOM. */
    size_t old_bom = bom ? utf8_get_bom_length(old_text, strlen(old_text)) : 0;
    size_t new_bom = old_bom ? utf8_get_bom_length(new_text, strlen(new_text)) : 0;
    struct string_buffer normalized = {.data = content->data + bom,
                                       .length = content->length - bom};
    bool crlf = false;
    if (memchr(normalized.data, '\r', normalized.length)) {
        crlf = append_with_line_ends(&copy, normalized.data, normalized.length, "\n") > 0;
        normalized = copy;
    }
    append_with_line_ends(&old, old_text + old_bom, strlen(old_text) - old_bom, "\n");
    append_with_line_ends(&new, new_text + new_bom, strlen(new_text) - new_bom,
                          crlf ? "\r\n" : "\n");
    if (normalized.failed || old.failed || new.failed)
        return fail_memory(err);

    const char *cursor = normalized.data,
               *match = old.length ? find_text(&normalized, cursor, &old) : nullptr;
    if (!match) {
        fail(err, MRW_E_NO_MATCH, "the text to replace is not in %s", path);
        return hint(err, "read the file again, and copy the text exactly, including whitespace");
    }
    if (!replace_all && find_text(&normalized, match + 1, &old)) {
        fail(err, MRW_E_AMBIGUOUS, "the text to replace occurs more than once in %s", path);
        return hint(err, "include more surrounding text, or replace all occurrences");
    }

    int count = 0;
    buffer_reserve(result, content->length + new.length);
    buffer_append_n(result, content->data, bom);
    for (; match;
         cursor = match + old.length, match = find_text(&normalized, cursor, &old), count++) {
        const char *start = advance_original(original, match - cursor);
        buffer_append_n(result, original, start - original);
        buffer_append_n(result, new.data, new.length);
        original = advance_original(start, old.length);
        if (result->length > EDIT_SIZE_MAX)
            return fail(err, MRW_E_TOO_LARGE, "the edit would make %s larger than %d MiB", path,
                        EDIT_SIZE_MAX >> 20);
    }
    buffer_append_n(result, original, content->data + content->length - original);
    return result->failed ? fail_memory(err) : count;
}

static int read_text(const struct fence_target *target, struct stat *status,
                     struct string_buffer *content, struct error *err)
{
    const char *path = target->decision.path;

    AUTO_CLOSE int fd = openat(target->parent, target->name,
                               O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, status) < 0)
        return fail_errno(err, "cannot read %s", path);
    if (!S_ISREG(status->st_mode))
        return fail(err, MRW_E_NOT_A_FILE, "%s is not a regular file", path);
    if (status->st_size > EDIT_SIZE_MAX) {
        fail(err, MRW_E_TOO_LARGE, "%s is larger than %d MiB, the limit for an edit", path,
             EDIT_SIZE_MAX >> 20);
        return hint(err, "write the whole file instead");
    }
    buffer_reserve(content, status->st_size + 1);
    if (read_all(fd, EDIT_SIZE_MAX, content) < 0)
        return fail_errno(err, "cannot read %s", path);
    if (memchr(content->data, '\0', content->length)) {
        fail(err, MRW_E_NOT_TEXT, "%s has NUL bytes, so it is binary or UTF-16", path);
        return hint(err, "convert the file to UTF-8, or write the whole file instead");
    }
    return 0;
}

int fence_edit(const struct policy *policy, const char *path, const char *old_text,
               const char *new_text, const mrw_write_options *options, mrw_write_result *result,
               struct error *err)
{
    mrw_write_options guard = options ? *options : (mrw_write_options){};
    DECLARE_TARGET(target);
    AUTO_BUFFER struct string_buffer content = {}, edited = {};
    mrw_file_version version;
    struct stat status;

    if (!old_text || !*old_text || !new_text) {
        fail(err, MRW_E_USAGE, "an edit requires non-empty old text and a replacement");
        return hint(err, "to create a file, use a write operation");
    }
    /* Locking before the read serializes concurrent edits, so none is lost. */
    if (target_open(&target, policy, path, ACCESS_CONTENT, 0, err) < 0 ||
        target_lock(&target, err) < 0 || read_text(&target, &status, &content, err) < 0 ||
        check_file_version(&status, guard.if_version, target.decision.path, err) < 0)
        return -1;

    int count = apply_edit(target.decision.path, old_text, new_text, guard.flags & MRW_REPLACE_ALL,
                           &content, &edited, err);
    if (count < 0)
        return -1;

    /* The version guard detects a writer that does not take the lock. */
    format_file_version(&status, &version);
    guard.if_version = version.text;
    struct write_source source = {edited.data, edited.length, -1};
    return replace_target(&target, &source, &guard, result, err) < 0 ? -1 : count;
}
