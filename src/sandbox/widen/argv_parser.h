/* Parses the sandbox command line of a single-root host. Only known forms are accepted, because an
 * unknown flag could alter the grants that widen adds. */
#pragma once

#include "config/config.h"

enum dialect {
    DIALECT_BWRAP,
    DIALECT_LANDLOCK,
    DIALECT_SEATBELT,
    DIALECT_WINDOWS_ACL,
};

constexpr int HOST_TEMPS_MAX = 2;

/* A directory that the host grants in addition to its workspace. */
struct host_temp {
    const char *path;
    size_t start;  /* landlock: the flag's index in argv; seatbelt: the offset in the profile */
    size_t length; /* of the grant, in arguments or bytes */
};

/* Empty when zero-initialized. `argv` is borrowed. */
struct host_command {
    struct arena arena;
    char *const *argv;
    enum dialect dialect;
    size_t options;   /* the index of the first option, which follows the runner */
    size_t separator; /* the index of the "--" before the command */
    mrw_mode mode;
    const char *workspace; /* not canonicalized; nullptr if the argv names none */
    struct host_temp temps[HOST_TEMPS_MAX];
    size_t temp_count;
    bool private_temp; /* bwrap: a tmpfs hides /tmp */
};

#define AUTO_HOST_COMMAND CLEANUP(host_command_clear)

/* Reads only the null-terminated `argv`. Fails with `dialect-unrecognized`. */
int host_command_parse(char *const argv[], struct host_command *host, struct error *err);
void host_command_clear(struct host_command *host);
