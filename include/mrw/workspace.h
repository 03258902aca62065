/* A workspace handle, and the registry of its roots.
 *
 * A handle may be shared between threads. It reconnects automatically when the daemon restarts.
 * Each call reflects every change that completed before the call began. A call that needs only
 * cached records never waits for another thread's request to the daemon. An unknown flag or enum
 * value fails with MRW_E_USAGE. The library never prints, exits or installs a signal handler, and
 * all its descriptors are close-on-exec. */
#ifndef MRW_WORKSPACE_H
#define MRW_WORKSPACE_H

#include <mrw/error.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct mrw_workspace mrw_workspace;

typedef enum mrw_mode {
    MRW_MODE_WORKSPACE_WRITE,
    MRW_MODE_READ_ONLY,
    MRW_MODE_DANGER_FULL_ACCESS
} mrw_mode;

/* Selects the policy for a call. A NULL `caller` means workspace-write mode with a NULL `tool`. */
typedef struct mrw_caller {
    mrw_mode mode;
    const char *tool; /* NULL gets the strictest cap; MRW_TOOL_USER gets none */
} mrw_caller;

/* The tool name for the user's own actions. No cap applies to it. */
#define MRW_TOOL_USER ""

typedef struct mrw_options {
    const char *state_dir;  /* NULL: $MRW_HOME, $XDG_STATE_HOME/mrw or ~/.local/state/mrw */
    const char *executable; /* absolute path of mrw; NULL: the one installed with the library */
} mrw_options;

/* Opens the workspace of the absolute directory `primary`, starting the daemon if it is not
 * running. `options` may be NULL. */
MRW_API mrw_workspace *mrw_workspace_open(const char *primary, const mrw_options *options,
                                          mrw_error **error);
/* No other call on the handle may be in progress. NULL is ignored. */
MRW_API void mrw_workspace_close(mrw_workspace *workspace);
/* Returns the canonical primary, which is valid until the handle is closed. */
MRW_API const char *mrw_workspace_primary(const mrw_workspace *workspace);

/* Returns the library's version as a static string. */
MRW_API const char *mrw_version(void);

/* Reading the registry */

typedef enum mrw_kind {
    MRW_KIND_ROOT,
    MRW_KIND_PROTECTED,
    MRW_KIND_ALLOWANCE
} mrw_kind;

typedef enum mrw_access {
    MRW_ACCESS_INHERIT,
    MRW_ACCESS_READ_ONLY,
    MRW_ACCESS_READ_WRITE
} mrw_access;

typedef enum mrw_state {
    MRW_STATE_AVAILABLE,
    MRW_STATE_MISSING,
    MRW_STATE_REDIRECTED,
    MRW_STATE_INVALID
} mrw_state;

/* Only the library allocates one, so later versions may append fields. `alias` may be NULL. In an
 * invalid record, any string may be NULL. */
typedef struct mrw_record {
    const char *id;
    const char *path;
    const char *recorded_path;
    const char *alias;
    const char *added_at;
    mrw_access access;
    mrw_state state;
    bool frozen; /* a socket, or in /dev, /run, /proc or /sys: adding it needs a new command */
} mrw_record;

/* A snapshot of the records and their states. It owns the memory that its accessors return. */
typedef struct mrw_listing mrw_listing;

MRW_API mrw_listing *mrw_list(mrw_workspace *workspace, mrw_error **error);
/* Returns the record at the 0-based `index` in display order, or NULL if it is out of range. */
MRW_API const mrw_record *mrw_listing_record(const mrw_listing *listing, mrw_kind kind,
                                             size_t index);
/* Returns the name of the capped tool at `index`, or NULL if it is out of range. */
MRW_API const char *mrw_listing_cap(const mrw_listing *listing, size_t index);
MRW_API void mrw_listing_free(mrw_listing *listing);

/* Returns 1 if the workspace has any record or cap, or overlaps a path that another workspace
 * denies, 0 if not, and -1 on failure. Does not read record states from disk. */
MRW_API int mrw_has_records(mrw_workspace *workspace, mrw_error **error);

/* Changing the registry. When a call returns 0, the change is persisted and applies to all handles.
 * Paths are absolute. `root` is a 1-based position, alias, id or path that matches exactly one
 * root. After MRW_E_REVOCATION_INCOMPLETE the change is persisted too, but a running command keeps
 * access that it revokes; the message names the processes. */

#define MRW_ACCEPT_REDIRECT 1u

/* Adds a root. `alias` may be NULL. With MRW_ACCEPT_REDIRECT, a redirected root at `path` is
 * updated to its new target. */
MRW_API int mrw_add(mrw_workspace *workspace, const char *path, const char *alias,
                    mrw_access access, unsigned flags, mrw_error **error);
MRW_API int mrw_remove(mrw_workspace *workspace, const char *root, mrw_error **error);
/* A NULL `alias` clears it. */
MRW_API int mrw_set_alias(mrw_workspace *workspace, const char *root, const char *alias,
                          mrw_error **error);
MRW_API int mrw_set_access(mrw_workspace *workspace, const char *root, mrw_access access,
                           mrw_error **error);
/* Moves `root` to the 1-based `position` in the display order. */
MRW_API int mrw_move(mrw_workspace *workspace, const char *root, size_t position,
                     mrw_error **error);
/* These add a protected path, an allowance or a cap if `on` is true, and otherwise remove it. */
MRW_API int mrw_protect(mrw_workspace *workspace, const char *path, bool on, mrw_error **error);
MRW_API int mrw_allow(mrw_workspace *workspace, const char *path, bool on, mrw_error **error);
MRW_API int mrw_cap(mrw_workspace *workspace, const char *tool, bool on, mrw_error **error);

/* Calls `method` of the daemon's protocol and returns its result as JSON text. `params` is a JSON
 * object or NULL; its "primary" is always replaced by this workspace's. Free the result with
 * free(). */
MRW_API char *mrw_request(mrw_workspace *workspace, const char *method, const char *params,
                          mrw_error **error);

/* Change notifications */

#define MRW_CHANGED_GRANTS 1  /* the set of writable paths may have changed */
#define MRW_CHANGED_DISPLAY 2 /* an alias or the order has changed */

/* Returns a descriptor that becomes readable when mrw_changes_read() has changes to report. The
 * handle owns it, and its number is stable across daemon restarts. */
MRW_API int mrw_changes_fd(mrw_workspace *workspace, mrw_error **error);
/* Returns the MRW_CHANGED_ bits since the last call, 0 if none, or -1. Does not wait for changes.
 */
MRW_API int mrw_changes_read(mrw_workspace *workspace, mrw_error **error);

#endif
