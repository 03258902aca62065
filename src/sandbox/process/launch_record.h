/* A launch record describes a running command: its workspace, provider and caller, and the grants
 * that no later change can reach. It is a file in the state directory that is named after the hash
 * of its content, so equal launches share one. The command's tag contains that hash. */
#pragma once

#include "base/string_buffer.h"
#include "sandbox/process/tag.h"
#include "sandbox/provider.h"

/* In the state directory. Its sticky bit means that a running command may have no record. */
#define LAUNCH_RECORDS_NAME "commands"

constexpr int LAUNCH_RECORD_NAME_SIZE = 11;

/* A record is a sequence of NUL-terminated strings, each of which starts with one of these. */
enum launch_field : char {
    FIELD_STATE_DIR = 'S',
    FIELD_PROVIDER = 'P',
    FIELD_LIVE = 'L',
    FIELD_MODE = 'M',
    FIELD_PRIMARY = 'W', /* this field and the following ones are not part of the header */
    FIELD_TOOL = 'T',    /* absent if the strictest cap applies */
    FIELD_NO_NETWORK = 'N',
    FIELD_ALLOW = 'A',
    FIELD_DENY = 'D',
    FIELD_SOCKET = 'K',
};

/* Empty when zero-initialized. */
struct launch_record {
    struct string_buffer text;
    size_t header_length;
    const char *state_dir;     /* borrowed */
    uint64_t tag_fields;       /* TAG_USES_CACHE and TAG_WORKSPACE_MASK */
    bool has_revocable_grants; /* a change can revoke a grant that the command would keep */
};

#define AUTO_LAUNCH_RECORD CLEANUP(launch_record_clear)
void launch_record_clear(struct launch_record *record);

/* Replaces the content of `record` with a header, which is all that the tag of a command identifies
 * if its record cannot be saved. */
void launch_record_init(struct launch_record *record, const char *state_dir,
                        const struct provider *provider, mrw_mode mode);
/* Appends the workspace and the tool. Of `config`, only the primary and `cache_dir` are used. */
void launch_record_add_workspace(struct launch_record *record, const struct config *config,
                                 const char *tool);
void launch_record_add_field(struct launch_record *record, enum launch_field field,
                             const char *value);
/* Calls the three functions above for a launch of `sandbox`. */
int launch_record_build(struct launch_record *record, const struct sandbox_config *sandbox,
                        const struct provider *provider, struct error *err);

/* Tags this process and saves `record`. Returns false, and changes nothing, if the process is
 * already confined or cannot be tagged. Async-signal-safe. */
bool launch_record_register(const struct launch_record *record);

/* Returns the TAG_WORKSPACE_MASK bits for a workspace's cache directory. */
uint64_t launch_record_hash_workspace(const char *cache_dir);
void launch_record_format_name(uint64_t key, char out[LAUNCH_RECORD_NAME_SIZE]);
