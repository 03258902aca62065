/* The tag that identifies the processes of a command. Descendants inherit it, and other processes
 * can read it. A lock would need a descriptor, which a program can close and a printed argv can't
 * carry. macOS has no tags. Except for process_tag_read(), functions are async-signal-safe. */
#pragma once

#include <sys/types.h>

#include "base/hash.h"

struct process_tag {
    uint64_t key;       /* the following fields; equal for launches with the same record */
    uint64_t launch_id; /* unique to one launch; a later launch has a lower value */
};

constexpr uint64_t TAG_RECORD_MASK = (UINT64_C(1) << 38) - 1; /* the hash of the launch record */
constexpr uint64_t TAG_USES_CACHE = UINT64_C(1) << 60;        /* the cache directory is granted */
/* The hash of the workspace's cache directory. */
constexpr uint64_t TAG_WORKSPACE_MASK = (TAG_USES_CACHE - 1) & ~TAG_RECORD_MASK;
constexpr int TAG_PID_BITS = 22;

/* hash_bytes(), mixed so that any range of its bits is a good hash. */
static inline uint64_t tag_hash_bytes(const char *bytes, size_t size)
{
    uint64_t hash = hash_bytes(bytes, size) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

/* Returns the pid of the process that set the tag, which may have exited. */
static inline pid_t tag_get_leader(struct process_tag tag)
{
    return (pid_t)(tag.launch_id & ((1 << TAG_PID_BITS) - 1));
}

/* Makes this process the leader of a new launch. Returns false if its tag cannot be changed. */
bool process_tag_set(uint64_t key);
/* Whether the platform has tags, but a resource limit of this process is too low for one. */
bool process_tag_exceeds_limit(void);
/* For a helper process of mrw, which is no part of the command that started it. */
void process_tag_clear(void);
/* Returns false if `pid` has no tag or has exited. If `pid` is 0, reads the caller's own tag, and
 * is async-signal-safe. */
bool process_tag_read(pid_t pid, struct process_tag *tag);
