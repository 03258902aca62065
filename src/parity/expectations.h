/* The expected results, derived manually from the documented policy and never from the policy code.
 * A path is relative to its scenario's directory, or starts with $tmp or $shm (temporary
 * directories in /tmp and /dev/shm), $own (the workspace's cache directory) or $state. */
#pragma once

#include <stddef.h>

#include "parity/operations.h"

constexpr int MODE_COUNT = 3;

/* The mode of each column. */
extern const mrw_mode TEST_MODES[MODE_COUNT];

/* The kind of entry at a test path, which selects the applicable operations. */
enum {
    ENTRY = 1 << 0,     /* the entry that the operation requires, created for each test case */
    VIA_LINK = 1 << 1,  /* a symlink to such an entry; dangling if none is required */
    LINK = 1 << 2,      /* a symlink to `target` that is itself the operand */
    EMPTY_DIR = 1 << 3, /* a directory that the scenario's setup creates */
    FULL_DIR = 1 << 4,
    ABSENT = 1 << 5,
    NO_PARENT = 1 << 6,
    DEVICE = 1 << 7,
};

struct test_path {
    const char *name;
    unsigned kind;
    bool writable[MODE_COUNT];
    const char *path;   /* the argument of the operation */
    const char *target; /* the path that it resolves to, if different */
    bool shared_temp;   /* it is granted as part of a shared temp directory */
    bool is_relative;   /* a command omits the parent directory, which it holds open */
};

enum required_entry {
    NO_ENTRY,
    REGULAR_FILE,
    DIRECTORY,
    TREE,
};

/* The location of the peer, the second path of a rename or link. Both must be writable. */
enum peer_location {
    NO_PEER,
    SAME_DIRECTORY,
    SUBDIRECTORY,
    OUTSIDE,      /* the initial scenario's first test path */
    ANOTHER_ROOT, /* its second test path */
};

struct test_operation {
    const char *name;
    enum action action;
    enum required_entry entry; /* with NO_ENTRY, the peer is the source */
    unsigned path_kinds;
    enum peer_location peer;
};

/* Terminated by a null `name`. */
extern const struct test_operation TEST_OPERATIONS[];

struct setup_step {
    enum {
        CREATE_DIRECTORY,
        CREATE_FILE,    /* contains `text`, with "@" replaced by the scenario's directory */
        CREATE_SYMLINK, /* points to `text`, and replaces an existing entry */
        CREATE_REPOSITORY,
        DELETE,
        RENAME,   /* to the path `text` */
        ADD_ROOT, /* with access `text`; this and the next two also create the directory */
        ADD_PROTECTED,
        ADD_ALLOWANCE,
        ADD_CAP, /* `path` is the tool */
        /* The following are for live changes only. */
        RUN_MRW,         /* `path` has the arguments, in which "@" is the scenario's directory */
        HOLD_CWD,        /* the running command enters the directory */
        HOLD_DESCRIPTOR, /* it opens the directory */
    } kind;
    const char *path, *text;
};

/* Policy features that some providers do not support. */
enum {
    NONE = 0,
    NESTED_DENY = 1 << 0,
    ABSENT_DENY = 1 << 1,
};

/* One workspace and one caller. Both arrays are terminated by a null `path`.
 *
 * A scenario with a null `primary` is a live change. It continues the previous scenario, whose
 * command keeps running during its steps. Its test paths are those that the steps affect. */
struct scenario {
    const char *name, *primary;
    const char *tool; /* nullptr for the user */
    unsigned required_features[MODE_COUNT];
    const struct setup_step *steps;
    const struct test_path *test_paths;
};

/* Terminated by a null `name`. Every available provider supports the first scenario. */
extern const struct scenario scenarios[];

bool is_live_change(const struct scenario *scenario);
/* Returns the scenario that starts the command: `scenario`, unless it is a live change. */
const struct scenario *get_initial_scenario(const struct scenario *scenario);

/* The documented differences between a provider and the policy. */
struct provider_limitations {
    bool is_frozen;                 /* a running command keeps the grants that it started with */
    bool uses_mounts;               /* a rename or link between two roots fails with EXDEV */
    bool isolates_temp;             /* so does one from a shared temp directory into a root */
    bool isolates_temp_directories; /* the same, but only if a directory is renamed */
    bool denies_truncate;           /* on old kernels, O_RDONLY | O_TRUNC is denied everywhere */
    unsigned unsupported;           /* the features for which it may fail to start a command */
};

struct provider_limitations get_provider_limitations(const char *provider);
