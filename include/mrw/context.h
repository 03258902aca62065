/* Workspace context for an agent and its host: topology, instruction files, routing,
 * browsing, import and export.
 *
 * Only the library allocates the results, so later versions may append fields. A result owns its
 * strings. The functions that free a result ignore NULL. */
#ifndef MRW_CONTEXT_H
#define MRW_CONTEXT_H

#include <mrw/workspace.h>
#include <stdint.h>

/* Topology */

/* Returns prompt text that lists the roots and the access of `caller` to each, or "" if the
 * workspace has no records. The output depends only on `caller`, the records and their states. To
 * describe all of a model's tools, pass MRW_TOOL_USER: caps are then listed, not applied. Free the
 * result with free(). */
MRW_API char *mrw_topology(mrw_workspace *workspace, const mrw_caller *caller, mrw_error **error);

/* Instructions */

typedef struct mrw_instruction_options {
    /* The ledger of the last delivery that was sent to the model. Pass NULL or "" for a new or
     * compacted conversation. */
    const char *ledger;
    /* The NULL-terminated paths that the model has accessed since that delivery, or NULL. Relative
     * paths are resolved against the primary. */
    const char *const *touched;
    /* The total size limit in bytes for the files that are new in this call; 0 means 64 KiB. The
     * excess is never delivered, and `text` states where each file was truncated. */
    size_t budget;
    /* The maximum length of `text` in bytes, including labels and notices: at least 2048, or 0 for
     * no limit. The excess is returned by later calls. */
    size_t room;
} mrw_instruction_options;

typedef struct mrw_delivery {
    const char *text;   /* for a user-level message, never a system prompt; "" if nothing is new */
    const char *ledger; /* opaque ASCII; pass it to the next call after sending `text` */
    bool more;          /* text remains because of `room`; call again */
} mrw_delivery;

/* Returns the changes to the additional roots' instruction files since `options->ledger`. Fails
 * with MRW_E_INVALID_FILE if the ledger cannot be parsed. `options` may be NULL. */
MRW_API mrw_delivery *mrw_instructions(mrw_workspace *workspace,
                                       const mrw_instruction_options *options, mrw_error **error);
MRW_API void mrw_delivery_free(mrw_delivery *delivery);

/* Routing */

typedef struct mrw_owner {
    const char *root;  /* the canonical directory of the primary or of an additional root */
    const char *id;    /* NULL for the primary */
    const char *alias; /* may be NULL */
    const char *path;  /* the canonical form of the `path` argument */
} mrw_owner;

/* Returns the granted root that contains `path`, which need not exist. A relative `path` is
 * resolved against the primary. Fails with MRW_E_NOT_FOUND if no root contains it, and with the
 * code for the root's state, such as MRW_E_MISSING, if that root is unavailable. */
MRW_API mrw_owner *mrw_route(mrw_workspace *workspace, const char *path, mrw_error **error);
MRW_API void mrw_owner_free(mrw_owner *owner);

/* Browsing
 *
 * `root` is a position, alias, id or path. A relative `path` is resolved against it, and a NULL
 * `path` means the root itself. If `root` is NULL, it is the primary for a relative `path`, and the
 * containing root for an absolute one. A `path` that resolves outside the root fails with
 * MRW_E_DENIED. If the root is revoked during a call, the call fails and its result is discarded.
 */

typedef enum mrw_file_type {
    MRW_TYPE_FILE,
    MRW_TYPE_DIRECTORY,
    MRW_TYPE_SYMLINK, /* only a symlink that is dangling or resolves outside the root */
    MRW_TYPE_OTHER
} mrw_file_type;

typedef struct mrw_file_status {
    mrw_file_type type;
    bool symlink; /* if true, the other fields describe the target, except for MRW_TYPE_SYMLINK */
    uint64_t size;
    int64_t modified_ms; /* since the Unix epoch */
} mrw_file_status;

/* Stores the status of `path` in `status`. Returns 0 or -1. */
MRW_API int mrw_browse_stat(mrw_workspace *workspace, const char *root, const char *path,
                            mrw_file_status *status, mrw_error **error);

typedef struct mrw_entry {
    const char *name;
    mrw_file_status status;
} mrw_entry;

typedef struct mrw_directory {
    const char *path;                /* canonical */
    const mrw_entry *const *entries; /* sorted bytewise by name; NULL-terminated */
    size_t count;
    size_t total;     /* the number of entries in the whole directory */
    size_t limit;     /* the limit that was applied */
    const char *next; /* the `cursor` of the next page, or NULL on the last page */
} mrw_directory;

/* Lists up to `limit` entries of a directory, non-recursively. A `limit` of 0 means 1000, and the
 * maximum is 2000. A NULL `cursor` selects the first page. */
MRW_API mrw_directory *mrw_browse_list(mrw_workspace *workspace, const char *root, const char *path,
                                       const char *cursor, size_t limit, mrw_error **error);
MRW_API void mrw_directory_free(mrw_directory *directory);

typedef struct mrw_range {
    uint64_t offset;
    size_t length; /* one call returns at most 256 KiB */
} mrw_range;

typedef struct mrw_content {
    const char *path; /* canonical */
    const char *data; /* `length` bytes and a NUL */
    size_t length;
    uint64_t size;  /* of the whole file */
    bool truncated; /* the file continues after `data` */
    bool text;      /* `data` is UTF-8 without a NUL */
} mrw_content;

/* Reads `range` of a regular file, or its first 200 lines if `range` is NULL. */
MRW_API mrw_content *mrw_browse_read(mrw_workspace *workspace, const char *root, const char *path,
                                     const mrw_range *range, mrw_error **error);
MRW_API void mrw_content_free(mrw_content *content);

typedef enum mrw_event_kind {
    MRW_EVENT_CREATED, /* the entry was created or replaced */
    MRW_EVENT_CHANGED,
    MRW_EVENT_REMOVED,
    MRW_EVENT_OVERFLOW /* events were dropped: list the directory again */
} mrw_event_kind;

typedef struct mrw_event {
    mrw_event_kind kind;
    const char *name; /* of an entry of the directory; "" for an overflow */
} mrw_event;

/* A non-recursive watch of one directory. It is not thread-safe, and may outlive the workspace
 * handle. */
typedef struct mrw_watch mrw_watch;

MRW_API mrw_watch *mrw_watch_open(mrw_workspace *workspace, const char *root, const char *path,
                                  mrw_error **error);
/* Call mrw_watch_next() until it returns 0, then poll the returned descriptor for input. */
MRW_API int mrw_watch_fd(const mrw_watch *watch);
/* Returns 1 and sets `*event`, which is valid until the next call, or 0 if no event is pending.
 * Returns -1 once the root is revoked, the directory is removed or the daemon stops. Never blocks.
 */
MRW_API int mrw_watch_next(mrw_watch *watch, const mrw_event **event, mrw_error **error);
MRW_API void mrw_watch_close(mrw_watch *watch);

/* Import and export */

typedef struct mrw_import_entry {
    const char *written;       /* the entry as it appears in the file */
    const char *path;          /* absolute; may be NULL if `skipped` is set */
    const char *recorded_path; /* the canonical path to grant; may also be NULL */
    const char *alias;         /* may be NULL */
    mrw_access access;
    mrw_code skipped;   /* MRW_OK if it would be added */
    const char *reason; /* why all or part of the entry is skipped, or NULL */
} mrw_import_entry;

typedef struct mrw_import {
    const char *format; /* "code-workspace", "dsh-workspace" or "dsh-registry" */
    const mrw_import_entry *const *entries; /* in file order; NULL-terminated */
    size_t additions;                       /* the number of entries that are not skipped */
} mrw_import;

/* Returns the roots that importing the workspace file `file` would add, without changing anything.
 * A relative `file` is resolved against the primary. The file is untrusted, so have the user
 * confirm the result. */
MRW_API mrw_import *mrw_import_preview(mrw_workspace *workspace, const char *file,
                                       mrw_error **error);
/* Atomically adds the entries that are not skipped, without reading the file again. Fails with
 * MRW_E_REDIRECTED if a `path` no longer resolves to its `recorded_path`. */
MRW_API int mrw_import_commit(mrw_workspace *workspace, const mrw_import *import,
                              mrw_error **error);
MRW_API void mrw_import_free(mrw_import *import);

/* Returns the content of a workspace file for saving as `file`. The extension selects the format,
 * and paths are relative to the directory of `file`. If `file` exists, the roots are merged into
 * its content: no entry is removed or reordered, and no read-only marking is removed. The "export"
 * method of mrw_request() also lists the differences. Writes nothing. Free the result with free().
 */
MRW_API char *mrw_export(mrw_workspace *workspace, const char *file, mrw_error **error);

#endif
