/* The launch's side of joining an instance. No function allocates. Linux only. */
#pragma once

#include "base/string_buffer.h"
#include "sandbox/instance/directory.h"

struct join_request {
    const char *state_dir;
    const char *executable; /* mrw, which supervises a new instance */
    enum nesting_kind nesting;
    struct string_buffer spec;
    uint32_t grants_hash;
};

/* Whether this process is in an instance whose supervisor can start a nested one. */
enum nesting_kind instance_get_nesting(const char *state_dir);

/* Sends the request and returns the connection. The supervisor checks the mounts meanwhile. */
[[nodiscard]] int join_send_request(const struct join_request *request, struct error *err);
/* Waits for the response and enters the namespaces, which changes the cwd. May replace
 * `*connection`. Stores the instance's Landlock ruleset, or -1 if the launch must create its own.
 * Returns PROVIDER_FATAL if the process has been changed. */
int join_enter_namespaces(const struct join_request *request, int *connection, int *ruleset,
                          struct error *err);
/* Reports that the launch is confined, and passes its seccomp `listener` unless that is -1. Success
 * proves that the instance was still supervised after this process entered it. */
int join_finish(int connection, int listener, struct error *err);
