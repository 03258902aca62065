/* Which directories can be a primary or be granted. All paths are canonical. */
#pragma once

#include "config/config.h"

/* Returns the first state directory `path` for which `matches(path, directory)`, or NULL. */
const char *find_state_directory(const struct user_dirs *user_dirs, const char *directory,
                                 bool (*matches)(const char *, const char *));
/* Fails with `reserved` if `directory` contains the home directory or overlaps a state directory.
 */
int check_not_reserved(const char *directory, const struct user_dirs *user_dirs, struct error *err);
/* Fails if `primary` is reserved or is not UTF-8. */
int check_primary_path(const char *primary, const struct user_dirs *user_dirs, struct error *err);
/* Fails with `redirected` if `resolved`, the current canonical form of `primary`, differs from it.
 */
int check_primary_target(const char *primary, const char *resolved, struct error *err);
/* Like check_primary_path(), and also fails if the primary is missing or redirected on disk. */
int config_check_primary_exists(const struct config *config, struct error *err);

/* Whether the shared temp directory `temp` can be granted. False if it contains a state directory,
 * a denied path, or the primary, whose siblings would become writable. */
bool config_can_grant_temp(const struct config *config, const char *temp, bool capped);
/* Returns the shared temp directory that grants `path` in workspace-write mode, or NULL. */
const char *find_shared_temp_directory(const struct config *config, const char *path);
