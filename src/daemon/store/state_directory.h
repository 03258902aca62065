/* The daemon's state directory: its lock, its socket and its subdirectories. */
#pragma once

#include <limits.h>

#include "base/error.h"

#define WORKSPACES_NAME "workspaces"

constexpr int STAGED_PATH_SIZE = 128;

/* Constant after state_dir_acquire(), so any thread may read it. */
extern struct daemon_directory {
    char literal_path[PATH_MAX]; /* as the environment specifies it */
    char path[PATH_MAX];         /* canonical */
    /* The subdirectory of `temp_fd` through which every change to the store is renamed. It is
     * accessed only by this name, which a successor daemon changes. */
    char staging_name[32];
    int fd, lock_fd, workspaces_fd, temp_fd, socket_fd;
} daemon_dir;

/* Locates, creates and locks the state directory, and listens on its socket. After a failure,
 * descriptors stay open until the process exits. */
int state_dir_acquire(struct error *err);
/* Whether the state directory is still private and none of its entries has been replaced.
 * Otherwise another daemon may own it. */
[[nodiscard]] bool state_dir_is_intact(void);
/* Writes the path of `name` in the staging directory, relative to `temp_fd`. */
void state_dir_format_staged_path(const char *name, char out[STAGED_PATH_SIZE]);
void state_dir_close_socket(void);
void state_dir_release_lock(void);
