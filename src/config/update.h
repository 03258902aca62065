/* Validated updates of a config. They do not access the disk. For a transaction, update a
 * config_copy(). */
#pragma once

#include "config/config.h"
#include "config/path_info.h"

struct record_options {
    const char *id;
    const char *added_at;
    const char *alias; /* may be NULL */
    mrw_access access;
    bool accept_redirect;
};

/* Adds a record for the directory or socket in `info`, and returns its index. */
int config_add_record(struct config *config, mrw_kind kind, const struct path_info *info,
                      const struct record_options *options, struct error *err);
void config_remove_record(struct config *config, mrw_kind kind, size_t index);
/* `index` refers to a root. A NULL or empty `alias` clears the alias. `position` is 1-based. */
int config_set_alias(struct config *config, size_t index, const char *alias, struct error *err);
int config_set_access(struct config *config, size_t index, mrw_access access, struct error *err);
int config_move_root(struct config *config, size_t index, long position, struct error *err);
int config_set_cap(struct config *config, const char *tool, bool on, struct error *err);

/* Whether `a` and `b` differ in anything other than aliases and record order. */
bool config_grants_differ(const struct config *a, const struct config *b);
