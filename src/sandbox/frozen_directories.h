/* The directories of devices, kernel interfaces, and the FIFOs of system services. A read-only
 * mount does not protect such files, so Landlock does, whose rules are fixed at the start of a
 * command. */
#pragma once

#include "base/path.h"

#define REMOVABLE_MEDIA_DIRECTORY "/run/media"

/* Whether a live provider cannot make `path` writable for a command that is already running. */
static inline bool is_frozen_directory(const char *path)
{
    return path_overlaps(path, "/dev") || path_overlaps(path, "/proc") ||
           path_overlaps(path, "/sys") ||
           (path_overlaps(path, "/run") && !path_is_within(path, REMOVABLE_MEDIA_DIRECTORY));
}
