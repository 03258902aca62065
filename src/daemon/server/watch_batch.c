/* Converts changed names to events: see watch_batch.h. */
#include "daemon/server/watch_batch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

constexpr char KIND_DISCARDED = 127;

/* A renamed entry has the kind MRW_EVENT_CREATED until it is resolved. */
void watch_batch_add_name(struct watch_batch *batch, const char *name, bool renamed)
{
    struct string_buffer *entries = &batch->entries;
    char kind = renamed ? MRW_EVENT_CREATED : MRW_EVENT_CHANGED;
    size_t size = strlen(name) + 1;

    if (entries->length > 0 && strcmp(entries->data + batch->last_offset + 1, name) == 0) {
        if (renamed)
            entries->data[batch->last_offset] = kind;
    } else if (entries->length + size < WATCH_BATCH_BYTES_MAX &&
               buffer_reserve(entries, 1 + size)) {
        batch->last_offset = entries->length;
        buffer_append_n(entries, &kind, 1);
        buffer_append_n(entries, name, size);
    } else {
        batch->overflowed = true;
    }
}

void watch_batch_resolve_events(struct watch_batch *batch, int fd, const char *directory_name)
{
    for (size_t offset = 0; offset < batch->entries.length;) {
        char *kind = batch->entries.data + offset, *name = kind + 1;
        offset += strlen(name) + 2;
        if (fstatat(fd, name, &(struct stat){}, AT_SYMLINK_NOFOLLOW) == 0 || errno != ENOENT)
            continue;

        *kind = *kind == MRW_EVENT_CREATED ? MRW_EVENT_REMOVED : KIND_DISCARDED;
        /* libuv reports the removal of the directory like that of an entry with the same name, and
         * a recreated directory may reuse the inode number. */
        if (*kind == MRW_EVENT_REMOVED && strcmp(name, directory_name) == 0) {
            batch->needs_restart = batch->overflowed = true;
            *kind = KIND_DISCARDED;
        }
    }
}

bool watch_batch_read_event(const struct watch_batch *batch, size_t *offset, mrw_event *event)
{
    while (*offset < batch->entries.length) {
        const char *kind = batch->entries.data + *offset;
        *event = (mrw_event){.kind = *kind, .name = kind + 1};
        *offset += strlen(event->name) + 2;
        if (*kind != KIND_DISCARDED)
            return true;
    }
    return false;
}
