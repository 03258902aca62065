/* A batch of changed names in a watched directory. libuv reports only the name, so the kind of
 * each event is determined from the directory. */
#pragma once

#include <mrw/context.h>

#include "base/string_buffer.h"

constexpr int WATCH_BATCH_BYTES_MAX = 8000;

/* Zero-initialize it. */
struct watch_batch {
    struct string_buffer entries; /* each is an mrw_event_kind in one byte, a name and a NUL */
    size_t last_offset;           /* of the last entry */
    bool overflowed;              /* some events were dropped */
    bool needs_restart;           /* the kernel's watch may be on a deleted directory */
};

/* `renamed` is false if only the content or the attributes have changed. */
void watch_batch_add_name(struct watch_batch *batch, const char *name, bool renamed);
/* Determines each event from the directory `fd`, whose name is `directory_name`. May block. */
void watch_batch_resolve_events(struct watch_batch *batch, int fd, const char *directory_name);
/* Reads the resolved event at `offset`, initially 0, or returns false. Its name is borrowed. */
bool watch_batch_read_event(const struct watch_batch *batch, size_t *offset, mrw_event *event);
