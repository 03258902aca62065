/* An open directory handle, which prevents renaming or deleting the directory while the runner uses
 * its path. Call directory_close() even if opening fails. */
#pragma once

#include "resource.h"

struct directory {
    HANDLE handle;
    wchar_t *path; /* canonical and normalized, without VERBATIM_PREFIX */
};

#define AUTO_DIRECTORY CLEANUP(directory_close)

/* Opens a directory on a local drive, following links. */
[[nodiscard]] int directory_open(struct directory *directory, const wchar_t *path);
/* Opens a directory to change its DACL. `path` must be canonical, on a volume that supports ACLs,
 * and not the root of that volume. */
[[nodiscard]] int directory_open_root(struct directory *directory, const wchar_t *path);
/* Checks that directory->path still resolves to directory->handle without following a link. */
[[nodiscard]] int directory_verify(const struct directory *directory);
void directory_close(struct directory *directory);
