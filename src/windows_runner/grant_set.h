/* The directories that one run grants, opened and checked for overlap, and their SIDs. */
#pragma once

#include "directory.h"
#include "options.h"
#include "sid.h"

struct grant_set {
    struct directory roots[ROOTS_MAX]; /* empty in read-only mode */
    size_t root_count;
    union sid roots_sid;

    struct directory temp_option; /* --temp: the parent of `temp`, or `temp` if the host owns it */
    wchar_t *temp_path;           /* the private directory, which read-only mode does not create */
    union sid temp_sid;
    struct directory temp;
    bool host_owns_temp, temp_created;
};

/* Modifies nothing on disk. `grants` must be zeroed, and must be cleared even after a failure. */
[[nodiscard]] int grant_set_init(struct grant_set *grants, const struct options *options);
/* Writes the ACEs, creates the temp directory, sets TEMP and TMP, and verifies each root's path. */
[[nodiscard]] int grant_set_apply(struct grant_set *grants);
/* Closes the directories, and removes the temp directory if grant_set_apply() created it. */
void grant_set_clear(struct grant_set *grants);
