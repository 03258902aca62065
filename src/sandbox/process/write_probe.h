/* Asks the kernel whether this process's sandbox allows a write, without side effects. */
#pragma once

enum probe_result {
    PROBE_UNKNOWN,
    PROBE_ALLOWED,
    PROBE_DENIED,
};

/* `path` is an existing file or directory, and a relative one starts at the mount of the cwd.
 * `directory` is the canonical path of `path` if that is a directory, or else of its parent.
 * File permissions are ignored, or make the result unknown. May drop a capability. */
enum probe_result probe_write_access(const char *path, const char *directory);
