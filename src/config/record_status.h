/* Record states are not persisted. Each operation reads them from disk. */
#pragma once

#include <limits.h>

#include "config/config.h"

struct record_status {
    mrw_state state;
    const char *target;  /* the path that a redirected record resolves to, or NULL */
    const char *git_dir; /* the external git directory that is granted with a root, or NULL */
};

/* A snapshot of the status of each record in a config. Zero-initialize it before use. */
struct record_states {
    struct arena arena;
    struct record_status primary;
    struct record_status *lists[KIND_COUNT]; /* parallel to `config->lists` */
};

#define AUTO_RECORD_STATES CLEANUP(record_states_clear)

/* Has no timeout. If `record` is redirected, stores its new path in `target`, which may be NULL. */
mrw_state record_read_state(const struct record *record, char target[PATH_MAX]);
/* Fails with `unresponsive` if a mount times out. */
int config_read_states(const struct config *config, struct record_states *states,
                       struct error *err);
void record_states_clear(struct record_states *states);

/* Sets `err` to the reason why a record is unavailable: missing, redirected or invalid-file. */
void record_status_explain(const struct config *config, mrw_kind kind, size_t index,
                           const struct record_status *status, struct error *err);
