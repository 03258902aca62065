/* The supervisor's descriptors by kind. The daemon holds a copy of each persistent one, and gives
 * them to a replacement under the same numbers, so they are all the state that it needs. */
#pragma once

#include "sandbox/instance/messages.h"

enum fd_kind : char {
    FD_UNKNOWN,
    FD_EXECUTABLE = STORED_EXECUTABLE,
    FD_SHARED_STATE,
    FD_SERVER,
    FD_USER_NAMESPACE,
    FD_MOUNT_NAMESPACE,
    FD_ROOT,
    FD_HIDDEN_DIRECTORY,
    FD_MOUNT_INFO,
    FD_LAUNCH, /* a connection between MESSAGE_READY and MESSAGE_STARTED */
    FD_LISTENER,
    FD_CLONED_MOUNT,
    FD_EXISTING_MOUNT,
    FD_MASK_MOUNT,
    FD_PIN_MOUNT,

    /* These are not persistent. */
    FD_CLIENT,
    FD_NESTED_CLIENT,
};

/* Limits descriptor numbers to the size of the table. */
void fd_store_init(void);
/* Takes ownership of `fd`, or changes its kind. Returns `fd`, which may be -1. */
int fd_store_put(int fd, enum fd_kind kind);
void fd_store_close(int fd);

enum fd_kind fd_store_get_kind(int fd);
/* One more than the highest descriptor that has been stored. */
int fd_store_get_limit(void);
/* Returns the lowest descriptor of `kind`, or -1. */
int fd_store_find(enum fd_kind kind);
size_t fd_store_count(enum fd_kind kind);

/* Takes ownership of the daemon's connection, and sends it every persistent descriptor. */
void fd_store_attach(int connection);
/* Closes the daemon's connection, so that the daemon starts no replacement. */
void fd_store_detach(void);
/* Returns the daemon's connection, or -1. */
int fd_store_get_connection(void);
/* Sends `packet` to the daemon, if there is one. Blocks while the daemon does not read. */
void fd_store_send(const struct packet *packet);
/* Receives a previous supervisor's descriptors, and keeps a copy of `connection`. No descriptor
 * above the standard ones may be open. Returns 0, or -1 with errno. */
int fd_store_restore(int connection);
