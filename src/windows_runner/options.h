/* Parses the runner's command line without accessing the file system. */
#pragma once

#include "error.h"

constexpr int ROOTS_MAX = 1 + 256; /* the primary and the additional roots */

struct options {
    const wchar_t *roots[ROOTS_MAX]; /* roots[0] is the primary */
    size_t root_count;
    const wchar_t *temp, *mode;
    bool writable;                       /* `mode` is workspace-write */
    const wchar_t *write_sid, *temp_sid; /* both are set if the host has made `temp` private */
    wchar_t *const *command;             /* null-terminated */
};

/* `arguments` is null-terminated and excludes the program name. `options` points into it. */
[[nodiscard]] int options_parse(struct options *options, wchar_t *const arguments[]);
