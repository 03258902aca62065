/* A watch is a separate connection on which the daemon sends the events of one directory. */
#pragma once

#include <mrw/context.h>

#include "base/error.h"

[[nodiscard]] mrw_watch *watch_open(mrw_workspace *workspace, const char *root, const char *path,
                                    struct error *err);
int watch_read_event(mrw_watch *watch, const mrw_event **event, struct error *err);
/* Returns the canonical directory. */
const char *watch_get_directory(const mrw_watch *watch);
DEFINE_CLEANUP(mrw_watch *, mrw_watch_close)
