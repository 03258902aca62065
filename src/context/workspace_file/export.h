/* Merges a workspace's roots into a workspace file. Records do not store which file they came
 * from, so an entry without a root may never have been imported. Export therefore never removes or
 * reorders an entry, and never removes a name or a read-only marking; it reports the difference. */
#pragma once

#include "config/config.h"

enum export_action {
    EXPORT_ADD,    /* a root was appended */
    EXPORT_UPDATE, /* an entry's alias or access was updated */
    EXPORT_KEEP,   /* an entry differs from the workspace, and was not modified */
    EXPORT_SKIP,   /* a root was not appended */
};

struct export_difference {
    enum export_action action;
    const char *written; /* the entry's path as written in the file */
    const char *detail;
};

/* Empty when zero-initialized. */
struct workspace_export {
    struct arena arena;
    char *text;   /* the new content of the file; from malloc() */
    bool changed; /* whether `text` differs from the current content */
    struct export_difference *differences;
    size_t difference_count;
};

#define AUTO_WORKSPACE_EXPORT CLEANUP(workspace_export_clear)

/* Computes the content for the file at `path`, whose extension selects the format. Writes nothing.
 * A relative `path` starts at the primary. */
int workspace_export_merge(struct workspace_export *result, const struct config *config,
                           const char *path, struct error *err);
/* Computes the content for a new file of mrw's own format in canonical `directory`. */
int workspace_export_create(struct workspace_export *result, const struct config *config,
                            const char *directory, struct error *err);
void workspace_export_clear(struct workspace_export *result);
