/* The supervisors' sockets, in the state directory. Each has up to two names:
 *
 *     instances/spec-HASH   while it accepts launches with that spec
 *     instances/ns-ID       from before it first reads the records, until its last command exits
 *
 * An ns- socket without a listener means that the supervisor and the daemon were both killed. No
 * function allocates. Linux only. */
#pragma once

#include <limits.h>

#include "sandbox/instance/messages.h"
#include "sandbox/sandbox.h"

#define INSTANCES_NAME "instances"
#define INSTANCES_LOCK_NAME "lock"
#define SPEC_SOCKET_PREFIX "spec-"
#define NAMESPACE_SOCKET_PREFIX "ns-"

constexpr int SOCKET_NAME_SIZE = 32;

struct instance_directory {
    const char *state_dir;
    char path[PATH_MAX], lock_path[PATH_MAX];
    /* A write-only file, which no confined command can open. Passing this descriptor is the proof
     * of write, and flock() on it serializes changes of the spec- names. */
    int lock_fd;
};

int instance_directory_open(struct instance_directory *directory, const char *state_dir,
                            struct error *err);
void instance_directory_close(struct instance_directory *directory);
/* Whether `fd` is a proof of write. */
bool instance_directory_is_proof(const struct instance_directory *directory, int fd);

/* Each name of a socket needs an inode or a directory entry, and commands must start on a full disk
 * too. This creates spare files for them. */
void instance_directory_refill_spares(const struct instance_directory *directory);
/* If errno means that the disk is full, deletes a spare file and returns true. Otherwise preserves
 * errno. */
bool instance_directory_release_spare(const struct instance_directory *directory);

/* These return `name`. */
char *format_spec_socket_name(char name[SOCKET_NAME_SIZE], const char *spec, size_t size);
char *format_namespace_socket_name(char name[SOCKET_NAME_SIZE], uint64_t namespace_id);
/* Returns the id of the mount namespace. */
uint64_t parse_namespace_socket_name(const char *name);

/* Returns a listening socket that replaces `name`, or -1 with errno. */
[[nodiscard]] int instance_create_socket(const struct instance_directory *directory,
                                         const char *name);
/* Connects to the socket `name` and sends `request`, whose first descriptor is set to the proof.
 * Returns the connection, which is non-blocking, or -1 with errno. */
[[nodiscard]] int instance_send_request(const struct instance_directory *directory,
                                        const char *name, struct packet *request);
/* The same for a MESSAGE_JOIN. Starts the instance with `executable` if it does not exist. */
[[nodiscard]] int instance_send_join(const struct instance_directory *directory,
                                     const char *executable, struct packet *request,
                                     struct error *err);
/* Starts a supervisor that is not a child of this process. `socket` is its listening socket or, for
 * a replacement, its connection to the daemon. */
int instance_start_supervisor(const char *state_dir, const char *executable, int socket,
                              struct error *err);
