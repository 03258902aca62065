/* Definitions shared by the client and the daemon. docs/protocol.md is the specification. */
#pragma once

#include <fcntl.h>
#include <limits.h>

#include "base/error.h"

/* Increment it for any change that clients rely on. Clients replace an older daemon. */
constexpr int PROTOCOL_VERSION = 3;
/* The first version whose clients enforce the "foreign" list of `records`. */
constexpr int PROTOCOL_FOREIGN_DENIES = 2;
/* The oldest version that the daemon supports. */
constexpr int PROTOCOL_VERSION_MIN = 1;

constexpr int REQUEST_BYTES_MAX = 1 << 20;
constexpr int REQUEST_VALUES_MAX = 16384;
constexpr int CHALLENGE_DIGITS = 32;

#define MESSAGE_START(id) "{\"jsonrpc\":\"2.0\",\"id\":" #id ","

/* In the state directory. */
#define LOCK_NAME "mrw.lock"
#define SOCKET_NAME "mrw.sock"
#define TEMP_DIRECTORY_NAME "tmp"
/* In TEMP_DIRECTORY_NAME. */
#define PROOF_LOCK_NAME "proof.lock"

/* The state directory that is used where $MRW_HOME is not set. Returns 0, or -1 with errno. */
int state_dir_get_default(char out[PATH_MAX]);
/* Sets `out` to `specified`, else $MRW_HOME, else the default: normalized, but not canonical. */
int state_dir_locate(char out[PATH_MAX], const char *specified, struct error *err);
/* Whether errno `sys`, from a write to the state directory, means that a sandbox forbids it. */
bool is_confinement_errno(int sys);
/* Whether errno `sys` means that blocks, inodes or the quota are exhausted. */
bool is_disk_full_errno(int sys);
/* The byte of PROOF_LOCK_NAME that corresponds to a challenge's hexadecimal `digits`. A write lock
 * on it is the proof of write where no file can be created. */
struct flock proof_get_lock_range(const char *digits, short lock_type);
