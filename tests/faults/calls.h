/* One call of each public function that can fail, in the workspace that library.sh sets up. */
#pragma once

#include <mrw/workspace.h>

struct call {
    const char *name;
    /* Returns a negative number on failure. Appends any result to `call_output`. */
    int (*run)(mrw_workspace *workspace, mrw_error **error);
    /* Optional. Restores the preconditions of `run` after any earlier attempt. */
    void (*prepare)(mrw_workspace *workspace);
};

/* Each array ends with a NULL `name`. The fenced calls operate on the file `target_path`. */
extern const struct call fenced_calls[], registry_calls[], query_calls[];
extern const char *target_path;
extern char call_output[1 << 16];

/* Returns the absolute path of `name` in the primary's parent directory, in a static buffer. */
const char *get_sibling_path(const char *name);
