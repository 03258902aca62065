/* Preallocated files, with which a workspace's file can be replaced on a full disk. No block or
 * inode is freed during the replacement, because another process could allocate it. These functions
 * are thread-safe, and return 0, or -1 with errno. */
#pragma once

#include "base/string_buffer.h"

#define SPARE_PREFIX "spare-"

/* Creates and extends the spare files as far as the free space allows. */
void reserve_refill_slots(void);
/* Atomically replaces or creates the workspace file `name` with `bytes` and trailing spaces. The
 * caller syncs the directory. Fails with ENOSPC if no spare file is large enough. */
int reserve_replace_file(const char *name, const struct string_buffer *bytes);
/* Keeps the removed workspace file at `staged_path` as a spare if one is needed, or unlinks it. */
void reserve_recycle_file(const char *staged_path);
/* Unlinks one spare file, to free its inode. */
int reserve_release_inode(void);
