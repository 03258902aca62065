/* Atomic replacement of a file, guarded by its version. See mrw_write(). */
#pragma once

#include <mrw/fence.h>
#include <sys/stat.h>

#include "policy/policy.h"

struct fence_target;
struct write_source {
    const void *data;
    size_t size;
    int fd; /* if not -1, it is read instead of `data` */
};

/* `result` is NULL or zero-initialized. Only the fields that apply are set. */
int fence_write(const struct policy *policy, const char *path, const struct write_source *source,
                const mrw_write_options *options, mrw_write_result *result, struct error *err);
/* Like fence_write(), but copies the descriptor `input` until EOF, in constant memory. */
int fence_write_from(const struct policy *policy, const char *path, int input,
                     const mrw_write_options *options, mrw_write_result *result, struct error *err);
int fence_stat_version(const char *primary, const char *path, mrw_file_version *version,
                       struct error *err);

/* Writes `source` to a temporary file, and replaces `target` if the guard in `options` passes. */
int replace_target(struct fence_target *target, const struct write_source *source,
                   const mrw_write_options *options, mrw_write_result *result, struct error *err);
void format_file_version(const struct stat *status, mrw_file_version *version);
/* Fails with `stale` unless `expected` is NULL or equals the version of `status`. */
int check_file_version(const struct stat *status, const char *expected, const char *path,
                       struct error *err);
