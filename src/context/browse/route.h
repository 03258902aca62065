/* Routing: finds the granted root that contains a path, and confines a path to one root. */
#pragma once

#include <mrw/context.h>

#include "config/record_status.h"

/* A path in a granted root. `record` and `root` point into the config. */
struct resolved_path {
    const struct record *record; /* nullptr for the primary */
    const char *root;            /* canonical */
    char path[PATH_MAX];         /* canonical; need not exist */
    char literal_path[PATH_MAX]; /* absolute, with symlinks unresolved */
};

/* Implements mrw_route(). Free the result with result_free(). */
[[nodiscard]] mrw_owner *route_get_owner(const struct config *config, const char *path,
                                         struct error *err);
/* Resolves `path`, which may be relative to the primary, and finds its root. */
int route_resolve_path(const struct config *config, const char *path, struct resolved_path *target,
                       struct error *err);
/* Resolves the `root` and `path` arguments of a browse call: see include/mrw/context.h. */
int route_resolve_within(const struct config *config, const char *root, const char *path,
                         struct resolved_path *target, struct error *err);

/* Fails unless canonical `root` is the primary or a valid root record. Performs no I/O. */
int route_check_listed(const struct config *config, const char *root, struct error *err);
/* Fails unless the root of `target` is available on disk. */
int route_check_available(const struct config *config, const struct resolved_path *target,
                          struct error *err);
