/* Grants: a policy combined with the record states, as input for a provider. All paths are
 * canonical. A provider opens each with os_open_nofollow(), which rejects a new symlink. */
#pragma once

#include <stdint.h>

#include "config/record_status.h"
#include "policy/policy.h"

struct grant {
    enum rule_kind kind;
    const char *path;
    const struct record *record; /* may be NULL */
    bool nested;  /* allows: it is inside another allow, so only `sockets` has an effect */
    bool sockets; /* allows: a command may connect to the sockets below it */
    bool file;    /* denies: it is a single file */
    bool absent;  /* denies: the directory does not exist, so it cannot be a mount point */
};

struct grant_list {
    struct grant *items;
    size_t count;
};

/* Zero-initialize before use. Each list is sorted with parents before their descendants. */
struct grants {
    struct record_states states; /* its arena owns the lists */
    const struct policy *policy; /* borrowed */
    struct grant_list allows;    /* available, and not within a deny */
    struct grant_list denies;    /* only those inside an allow, and the outermost of those */
    struct grant_list pins;      /* between each of those denies and its outermost allow */
    struct grant_list devices;   /* may be opened for writing; need not exist */
    /* Sockets, or their directories, that a command may connect to besides those in `allows`:
     * mrw's, the system's services and socket allowances. They need not exist. */
    struct grant_list sockets;
    const char *notice; /* a one-line list of the records that are not granted, or NULL */
};

#define AUTO_GRANTS CLEANUP(grants_clear)

/* Reads the record states and calls grants_apply(). Creates the cache directory if it is allowed.
 */
int grants_compute(const struct policy *policy, struct grants *grants, struct error *err);
/* Computes the lists from `policy` and `grants->states`, which the caller has set. */
int grants_apply(const struct policy *policy, struct grants *grants, struct error *err);
/* Sets the allows, denies and pins of `result` to what all `sources` allow. Borrows their paths,
 * and the devices of the first. */
int grants_intersect(const struct grants *const sources[], size_t count, struct grants *result,
                     struct error *err);
/* A hash of the paths of the allows, denies and pins. */
uint32_t grants_compute_hash(const struct grants *grants);
void grants_clear(struct grants *grants);

/* Returns the outermost grant in `list` that contains canonical `path`, or NULL. */
const struct grant *find_containing_grant(const struct grant_list *list, const char *path);
/* Whether canonical `path` is within an allow and within no deny. */
bool grants_allow_write(const struct grants *grants, const char *path);
/* Whether "/", which sorts first, is an allow. */
static inline bool grants_allow_all(const struct grants *grants)
{
    return grants->allows.count > 0 && grants->allows.items[0].path[1] == '\0';
}
