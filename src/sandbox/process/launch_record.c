/* Encodes and saves a launch record. daemon/store/launch_records.c reads and deletes the files. */
#include "sandbox/process/launch_record.h"

#include <string.h>
#include <sys/resource.h>

#include "base/atomic_file.h"
#include "base/file.h"
#include "base/os.h"
#include "base/path.h"
#include "protocol/protocol.h"
#include "sandbox/frozen_directories.h"

void launch_record_clear(struct launch_record *record)
{
    buffer_clear(&record->text);
    *record = (struct launch_record){};
}

uint64_t launch_record_hash_workspace(const char *cache_dir)
{
    return tag_hash_bytes(cache_dir, strlen(cache_dir)) & TAG_WORKSPACE_MASK;
}

void launch_record_format_name(uint64_t key, char out[LAUNCH_RECORD_NAME_SIZE])
{
    out[LAUNCH_RECORD_NAME_SIZE - 1] = '\0';
    key &= TAG_RECORD_MASK;
    for (int i = LAUNCH_RECORD_NAME_SIZE - 1; i-- > 0; key >>= 4)
        out[i] = "0123456789abcdef"[key & 15];
}

void launch_record_add_field(struct launch_record *record, enum launch_field field,
                             const char *value)
{
    buffer_append_n(&record->text, &field, 1);
    buffer_append_n(&record->text, value, strlen(value) + 1);
}

void launch_record_init(struct launch_record *record, const char *state_dir,
                        const struct provider *provider, mrw_mode mode)
{
    launch_record_clear(record);
    launch_record_add_field(record, FIELD_STATE_DIR, state_dir);
    launch_record_add_field(record, FIELD_PROVIDER, provider->name);
    if (provider->is_live)
        launch_record_add_field(record, FIELD_LIVE, "");
    launch_record_add_field(record, FIELD_MODE, mode_get_name(mode));
    record->header_length = record->text.length;
    record->state_dir = state_dir;
    record->has_revocable_grants = !provider->is_live;
}

void launch_record_add_workspace(struct launch_record *record, const struct config *config,
                                 const char *tool)
{
    record->tag_fields = launch_record_hash_workspace(config->user_dirs.cache_dir ?: "");
    launch_record_add_field(record, FIELD_PRIMARY, config->primary);
    if (tool)
        launch_record_add_field(record, FIELD_TOOL, tool);
}

static bool is_transient(const struct grant *grant)
{
    return grant->record && grant->record->transient;
}

int launch_record_build(struct launch_record *record, const struct sandbox_config *sandbox,
                        const struct provider *provider, struct error *err)
{
    const struct grants *grants = sandbox->grants;
    const struct policy *policy = grants->policy;

    launch_record_init(record, policy->config->user_dirs.state_dir, provider, policy->mode);
    launch_record_add_workspace(record, policy->config, policy->tool);
    if (sandbox->flags & MRW_NO_NETWORK)
        launch_record_add_field(record, FIELD_NO_NETWORK, "");
    for (size_t i = 0; i < grants->allows.count; i++) {
        const struct grant *allow = &grants->allows.items[i];
        if (allow->kind == RULE_WORKSPACE_TEMP)
            record->tag_fields |= TAG_USES_CACHE;
        if (!provider->is_live || is_transient(allow) || is_frozen_directory(allow->path))
            launch_record_add_field(record, FIELD_ALLOW, allow->path);
    }
    for (size_t i = 0; i < grants->denies.count; i++)
        if (!provider->is_live || is_transient(&grants->denies.items[i]))
            launch_record_add_field(record, FIELD_DENY, grants->denies.items[i].path);
    for (size_t i = 0; i < grants->sockets.count; i++) {
        if (grants->sockets.items[i].kind != RULE_ALLOWANCE)
            continue;
        launch_record_add_field(record, FIELD_SOCKET, grants->sockets.items[i].path);
        record->has_revocable_grants = true;
    }
    return record->text.failed ? fail_memory(err) : 0;
}

static bool is_state_directory_denied(const char *state_dir)
{
    char path[PATH_MAX];
    if (path_join(path, state_dir, TEMP_DIRECTORY_NAME "/" PROOF_LOCK_NAME) < 0)
        return false;
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd < 0 && is_confinement_errno(errno);
}

/* The file is not synced, because no command outlives the kernel. Returns 0, or -1 with errno. */
static int save_record(const struct launch_record *record, const char *directory, uint64_t key)
{
    char name[LAUNCH_RECORD_NAME_SIZE], path[PATH_MAX];
    struct stat status;
    struct rlimit size_limit;

    launch_record_format_name(key, name);
    if (path_join(path, directory, name) < 0)
        return -1;
    if (stat(path, &status) == 0 && (size_t)status.st_size == record->text.length)
        return 0;
    /* A longer write would raise SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &size_limit) < 0 || size_limit.rlim_cur < record->text.length)
        return fail_with_errno(EFBIG);

    AUTO_CLOSE int directory_fd = open(directory, OS_OPEN_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DECLARE_TEMP_FILE(temp);
    if (directory_fd < 0 || temp_file_create(&temp, directory_fd, 0600) < 0 ||
        fchmod(temp.fd, 0600) < 0 || write_all(temp.fd, record->text.data, record->text.length) < 0)
        return -1;
    return temp_file_rename(&temp, name, false);
}

static uint64_t compute_key(const struct launch_record *record, size_t length)
{
    return record->tag_fields | (tag_hash_bytes(record->text.data, length) & TAG_RECORD_MASK);
}

bool launch_record_register(const struct launch_record *record)
{
    char directory[PATH_MAX];
    uint64_t key = compute_key(record, record->text.length);

    /* A nested launch has at most the grants of the outer command, and stays a part of it. */
    if (process_tag_read(0, &(struct process_tag){}) &&
        is_state_directory_denied(record->state_dir))
        return false;
    /* The tag comes first, so that the daemon cannot delete the file as unused after the check. */
    if (path_join(directory, record->state_dir, LAUNCH_RECORDS_NAME) < 0 || !process_tag_set(key))
        return false;
    if (save_record(record, directory, key) < 0) {
        /* Neither call needs disk space. */
        process_tag_set(compute_key(record, record->header_length));
        chmod(directory, S_ISVTX | S_IRWXU);
    }
    return true;
}
