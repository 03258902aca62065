/* A ledger stored in a file. The file is locked from open to close, so that concurrent calls do
 * not deliver an instruction file twice. */
#pragma once

#include <limits.h>

#include "base/error.h"
#include "base/string_buffer.h"

struct locked_ledger {
    int fd;
    char path[PATH_MAX];
    struct string_buffer content; /* `data` is "" for a new file */
};

#define AUTO_LEDGER_FILE CLEANUP(ledger_file_close)
#define LEDGER_FILE_CLOSED ((struct locked_ledger){.fd = -1})

/* Locks and reads the file at absolute `path`, creating it if it is missing. */
int ledger_file_open(struct locked_ledger *file, const char *path, struct error *err);
/* Atomically replaces the content if `ledger` differs. Call it after the delivery is output. */
int ledger_file_save(const struct locked_ledger *file, const char *ledger, struct error *err);
void ledger_file_close(struct locked_ledger *file);
