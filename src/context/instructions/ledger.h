/* The ledger: the delivery state of each instruction file in one conversation. The host stores it
 * as an opaque string, so its content is untrusted: a forged ledger can repeat or suppress
 * instructions, but cannot refer to a file outside a granted root. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/string_buffer.h"

constexpr int INSTRUCTION_NAME_COUNT = 4;
constexpr int DIGEST_LENGTH = 64; /* SHA-256, in hexadecimal */
constexpr int LEDGER_SIZE_MAX = 512 * 1024;
constexpr int BUDGET_MAX = 512 * 1024;
constexpr int INSTRUCTION_FILE_MAX = 16 * 1024 * 1024; /* a larger file is reported, but not read */

/* Ledgers store indexes into this array, so its order must not change. */
extern const char *const INSTRUCTION_NAMES[INSTRUCTION_NAME_COUNT];

/* Ledgers store these values. */
enum delivery_state : unsigned char {
    DELIVERY_ABSENT = 0,    /* missing, empty or not a regular file */
    DELIVERY_DUPLICATE = 1, /* another file in the directory has the same digest */
    DELIVERY_NEW = 2,       /* pending, with no budget allocated yet; not stored */
    DELIVERY_PENDING = 3,
    DELIVERY_SENT = 4,
};

struct ledger_file {
    enum delivery_state state;
    bool was_delivered;             /* the model has received some version of this file */
    char digest[DIGEST_LENGTH + 1]; /* all zeros if `size` exceeds INSTRUCTION_FILE_MAX */
    uint64_t stat_hash;             /* `digest` is valid while the file has this hash; 0 if none */
    uint64_t size;
    uint64_t allocated_bytes;   /* of the budget: the number of file bytes to deliver */
    uint64_t sent_bytes;        /* offset into the escaped text of those bytes */
    uint64_t current_stat_hash; /* in this call, or 0 if the file is unreadable; not stored */
};

struct ledger_directory {
    const char *path; /* canonical */
    struct ledger_file files[INSTRUCTION_NAME_COUNT];
};

struct ledger_root {
    const char *path;                     /* canonical; nullptr once its revocation is delivered */
    struct ledger_directory *directories; /* sorted by path, so the root itself is first */
    size_t directory_count;
    const char *revocation_reason; /* nullptr if the root is granted in this call; not stored */
};

/* Empty when zero-initialized. */
struct ledger {
    struct arena arena;
    struct ledger_root *roots;
    size_t root_count;
};

#define AUTO_LEDGER CLEANUP(ledger_clear)

/* Parses `bytes` into an empty `ledger`. A `length` of 0 is valid, and leaves it empty. */
int ledger_parse(struct ledger *ledger, const char *bytes, size_t length, struct error *err);
int ledger_format(const struct ledger *ledger, struct string_buffer *out, struct error *err);
void ledger_clear(struct ledger *ledger);

/* These two invalidate pointers to existing elements, and return nullptr if allocation fails.
 * A new root contains one directory, for `path` itself. */
struct ledger_root *ledger_add_root(struct ledger *ledger, const char *path);
struct ledger_directory *ledger_add_directory(struct ledger *ledger, struct ledger_root *root,
                                              const char *path);
bool ledger_has_directory(const struct ledger_root *root, const char *path);
