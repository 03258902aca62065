/* Reads and deletes the files of sandbox/process/launch_record.h. Thread-safe, and may block. */
#pragma once

#include "config/config.h"
#include "daemon/process_list.h"

/* Its strings are borrowed, and `items` is sized by arena_grow(). */
struct path_list {
    const char **items;
    size_t count;
};

struct stored_launch {
    uint64_t hash;
    const char *provider;
    /* nullptr if the record could not be saved, so that only its header is known. */
    const char *primary;
    mrw_caller caller;
    bool is_live, has_no_network;
    /* If `is_live`, only those that do not follow the policy. */
    struct path_list allows, denies, sockets;
};

/* Empty when zero-initialized. */
struct launch_list {
    struct stored_launch *items;
    size_t count;
    size_t file_count;
    bool may_have_unsaved; /* a running command may have only a header */
};

/* Creates the directory of the records unless it exists. Returns 0, or -1 with errno. */
int launch_records_create_directory(void);
/* Reads every record, and appends every possible header. */
int launch_records_load(struct launch_list *list, struct arena *arena, struct error *err);
/* Returns the record of a tag, or nullptr if it belongs to another state directory. */
const struct stored_launch *launch_list_find(const struct launch_list *list,
                                             struct process_tag tag);
/* Deletes the records that no process uses. `processes` is a recent list. Failures are ignored. */
void launch_records_delete_unused(const struct launch_list *list,
                                  const struct process_list *processes);

/* Whether `path` is within one of `directories`. */
bool path_list_covers(const struct path_list *directories, const char *path);
/* Whether `path` is within an allow of `launch`, and within none of its denies. */
bool launch_allows_write(const struct stored_launch *launch, const char *path);
