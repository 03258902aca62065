/* The packets that a launch, an instance's supervisor and the daemon exchange. Lists are sequences
 * of NUL-terminated strings. Linux only.
 *
 *     launch ── JOIN ──► supervisor ◄── ATTACH, SYNC ── daemon
 *            ◄─ READY ──            ── STORE, APPLIED ─►
 *            ─ STARTED ►
 *
 * The first packet of a connection carries the proof of write: see directory.h. A daemon
 * may be newer than a supervisor, so existing values and layouts must not change. */
#pragma once

#include "base/error.h"
#include "base/packet.h"

enum message_type {
    /* Descriptors: the proof and, for a nested instance, the outer instance's mount namespace and
     * user namespace, if any. Data: a spec. `value` is the launch's grants_compute_hash(). */
    MESSAGE_JOIN,
    /* Descriptors: the mount namespace, the user namespace if there is one and, if `value` is 1,
     * a ruleset_create_for_instance(). */
    MESSAGE_READY,
    /* The launch has entered the namespaces. Descriptor: its seccomp listener, if any. */
    MESSAGE_STARTED,
    MESSAGE_FAILED,
    /* Descriptor: the proof. Makes the connection accept one MESSAGE_JOIN without a proof, from a
     * nested run. The response is a MESSAGE_REDIRECT. */
    MESSAGE_NEST,
    /* Descriptor: a connection to the nested instance, on which MESSAGE_JOIN has been sent. */
    MESSAGE_REDIRECT,

    /* Descriptor: the proof. The supervisor responds with a MESSAGE_STORE for each descriptor. */
    MESSAGE_ATTACH,
    /* The daemon holds the descriptor as number `value`, and returns the packet to a replacement
     * supervisor. Data: one byte, its kind. Without a descriptor, the number is released. */
    MESSAGE_STORE,
    /* Follows the initial MESSAGE_STOREs, and each change. Data: the writable directories and the
     * primaries, each with a SCOPE_ prefix. */
    MESSAGE_SCOPE,
    /* Ends the MESSAGE_STOREs that a replacement supervisor receives. */
    MESSAGE_RESUME,
    /* Applies the current records. `value` increases. Data: the paths that have been narrowed. */
    MESSAGE_SYNC,
    /* Responds to each MESSAGE_SYNC up to `value`. Data: for each process that is not reached, an
     * unreached_kind followed by its pid, a path, and a reason. */
    MESSAGE_APPLIED,
    /* The supervisor is closing the connection, and needs no replacement. */
    MESSAGE_DETACH,
};

enum unreached_kind : char {
    KEEPS_ACCESS = 'k',
    LACKS_ACCESS = 'l',
    UPDATE_FAILED = 'f',
};

constexpr char SCOPE_PRIMARY = 'p';
constexpr char SCOPE_WRITABLE = 'w';

/* The kind of the stored descriptor that the daemon executes to start a replacement. */
constexpr char STORED_EXECUTABLE = 1;

/* A command calls renameat2() with this descriptor to reach the supervisor of its launch. The
 * second argument is the nested run's state directory, or nullptr to get a connection. */
constexpr int INSTANCE_REQUEST_FD = -0x6d7278;
enum nesting_kind {
    NOT_IN_INSTANCE,
    NESTED_SAME_STATE_DIR = 0x6d7201,
    NESTED_OTHER_STATE_DIR,
};

void message_send_error(int socket, const struct error *err);
/* Sets `err` from a MESSAGE_FAILED, and returns -1. */
int message_decode_error(const struct packet *packet, struct error *err);
