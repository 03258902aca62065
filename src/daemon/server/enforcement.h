/* The last step of a change, after it is saved and published: finds the running commands that it
 * does not reach. */
#pragma once

#include "daemon/methods/method.h"

/* The method that repeats the step for the paths in its parameter "paths". */
extern const struct method enforcement_methods[];

/* Takes ownership of `before`, and borrows `after` until the step is done. Reads the store. */
[[nodiscard]] struct enforcement *enforcement_new(struct config *before, const struct config *after,
                                                  struct error *err);
/* For `enforcement_methods`, which have validated `params`. Borrows `config`. */
[[nodiscard]] struct enforcement *enforcement_new_recheck(const struct config *config,
                                                          const cJSON *params, struct error *err);
/* `enforcement` may be nullptr. */
void enforcement_free(struct enforcement *enforcement);

typedef void enforcement_callback(void *context, const struct error *err);

/* Adds "unreached" and "unlisted" to the object `report` where they apply, and later calls
 * `on_done`, which may free `enforcement`. Call it on the event loop. */
void enforcement_start(struct enforcement *enforcement, cJSON *report,
                       enforcement_callback *on_done, void *context);
/* Whether any enforcement has started and has not called its `on_done` yet. */
bool enforcement_is_running(void);
