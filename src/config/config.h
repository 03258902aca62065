/* A workspace's configuration: its records and the user's directories. Record states are not part
 * of it; record_status.h reads them from disk. */
#pragma once

#include <mrw/workspace.h>

#include "base/arena.h"
#include "base/error.h"

constexpr int KIND_COUNT = MRW_KIND_ALLOWANCE + 1;
constexpr int RECORDS_MAX = 256; /* of each kind, and of caps */
constexpr int NAME_CHARACTERS_MAX = 120;

/* The properties that distinguish one kind of record from another. */
struct record_kind {
    const char *key;     /* of its list, in stored files and in JSON results */
    const char *noun;    /* in messages */
    const char *article; /* "a" or "an", for `noun` */
    const char *label;   /* in the access column of `mrw list`, unless `has_attributes` */
    const char *add_command;
    const char *remove_command;
    /* If true, it allows writes, and must not overlap the primary, a reserved directory or another
     * granting record. If false, it denies writes, and may be nested in any of those. */
    bool grants;
    bool grants_git_directory; /* also grants the external git directory of a worktree */
    bool has_attributes;       /* a position, an alias and an access level; tool caps apply to it */
    bool accepts_socket;
    bool is_required; /* a stored file has its key even if the list is empty */
};

/* Indexed by mrw_kind. */
extern const struct record_kind RECORD_KINDS[KIND_COUNT];

struct record {
    /* In an invalid record, any of these strings may be NULL. */
    const char *id;
    const char *path;
    const char *recorded_path;
    const char *added_at;
    const char *alias; /* may be NULL */
    mrw_access access;
    bool socket;     /* an allowance to connect to a socket, not to write a directory */
    bool transient;  /* it lasts for one run or tool call, and is never stored */
    bool file;       /* transient only: a protected file */
    bool every_mode; /* transient only: an allowance that also applies in read-only mode */
    const char *validation_error; /* why the record is `invalid`, or NULL */
    bool error_is_computed;       /* config_validate() set `validation_error`, not a decoder */
    const char *stored; /* the JSON text that the store decoded this record from, or NULL */
    const char *owner;  /* for a foreign deny, the primary of the workspace that stores it */
};

struct record_list {
    struct record *items; /* sized by arena_grow() */
    size_t count;
};

/* The user's directories, as the daemon resolves them. */
struct user_dirs {
    const char *home;              /* canonical; NULL if there is none */
    const char *state_dir;         /* canonical */
    const char *state_dir_literal; /* normalized, with symlinks unresolved; may be NULL */
    const char *default_state_dir; /* canonical; need not exist; may be NULL */
    const char *cache_dir;         /* canonical: the workspace's temp and caches; may be NULL */
};

struct config {
    struct arena arena;  /* owns all other fields */
    const char *primary; /* canonical */
    struct user_dirs user_dirs;
    struct record_list lists[KIND_COUNT]; /* by mrw_kind */
    const char **caps;                    /* sized by arena_grow() */
    size_t cap_count;
    /* Denies of other workspaces that apply here: protected paths (access `inherit`) and
     * read-only roots (access `read-only`). The daemon derives them; they are not stored. */
    struct record_list foreign;
};

/* These copy their arguments, and fail only if allocation fails. */
[[nodiscard]] struct config *config_new(const char *primary, const struct user_dirs *user_dirs);
[[nodiscard]] struct config *config_copy(const struct config *config);
/* These append without validation, for decoders. update.h has the validating functions. */
struct record *config_append_record(struct config *config, mrw_kind kind,
                                    const struct record *record);
bool config_append_cap(struct config *config, const char *tool);
struct record *config_append_foreign_deny(struct config *config, const char *path,
                                          const char *owner, mrw_access access);

void config_free(struct config *config);
DEFINE_CLEANUP(struct config *, config_free)
#define AUTO_CONFIG CLEANUP(config_freep)

struct record_iterator {
    bool granting_only; /* input: skip the kinds whose `grants` is false */
    mrw_kind kind;
    size_t index;
    struct record *record;
};

/* Advances the zero-initialized `iterator` through `config->lists`. Returns false at the end. */
bool config_next_record(const struct config *config, struct record_iterator *iterator);

/* Whether `config` has no records and no caps. */
bool config_is_empty(const struct config *config);
/* Whether `path` overlaps the primary or a granting record. */
bool config_overlaps_path(const struct config *config, const char *path);
/* Whether config_overlaps_path() is true for any foreign deny. */
bool config_overlaps_foreign_deny(const struct config *config);
/* Whether the policy differs from that of an unregistered directory, so a host must apply it. */
bool config_has_rules(const struct config *config);

/* Returns `recorded_path`. For an invalid record, falls back to `path` and then to "". */
const char *record_get_path(const struct record *record);
/* Whether `record` denies writes in every mode. `capped` is true if the tool has a cap. */
bool record_denies_writes(mrw_kind kind, const struct record *record, bool capped);

const char *mode_get_name(mrw_mode mode);
const char *access_get_name(mrw_access access);
const char *state_get_name(mrw_state state);
const char *kind_get_key(mrw_kind kind);
const char *kind_get_noun(mrw_kind kind);
/* These fail with `usage` and a hint that lists the valid names. */
int mode_parse(const char *name, mrw_mode *mode, struct error *err);
int access_parse(const char *name, mrw_access *access, struct error *err);
