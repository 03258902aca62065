/* An unchanged file costs one stat(), because the ledger stores the stat hash for its digest. That
 * hash includes the ctime, which users cannot set. A write within the same timestamp tick would not
 * change the hash, so it is stored only if the file is older than one tick. */
#include "context/instructions/discover.h"

#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/os.h"
#include "base/path.h"
#include "base/string_list.h"
#include "config/mount_probe.h"
#include "context/browse/root_read.h"
#include "context/browse/route.h"

constexpr int FINE_TIMESTAMP_MARGIN_MS = 100;    /* ten ticks of the slowest kernel clock */
constexpr int COARSE_TIMESTAMP_MARGIN_MS = 2100; /* FAT has a resolution of two seconds */
constexpr int DIGEST_BLOCK_SIZE = 256 * 1024;

struct discovery {
    const struct config *config;
    digest_function *digest;
    struct ledger *ledger;
    struct error *err;
};

static bool is_timestamp_stable(const struct stat *status)
{
    struct timespec now, changed = os_get_ctime(status);
    clock_gettime(CLOCK_REALTIME, &now);
    double age_ms = ((double)now.tv_sec - (double)changed.tv_sec) * 1e3 +
                    (double)(now.tv_nsec - changed.tv_nsec) / 1e6;
    return age_ms > (changed.tv_nsec ? FINE_TIMESTAMP_MARGIN_MS : COARSE_TIMESTAMP_MARGIN_MS);
}

static void reset_file(struct ledger_file *file, enum delivery_state state)
{
    *file = (struct ledger_file){.state = state, .was_delivered = file->was_delivered};
}

/* Marks `file` absent if errno means that the root has no such regular file. The state of an
 * unreadable file is unchanged. Fails only if a resource is exhausted. */
static int handle_file_errno(struct ledger_file *file, struct error *err)
{
    if (errno == ENOMEM || errno == EMFILE || errno == ENFILE)
        return fail_errno(err, "cannot search for instruction files");
    if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EXDEV || errno == EINVAL)
        reset_file(file, DELIVERY_ABSENT);
    return 0;
}

/* Hashes each block prefixed with the previous block's digest, which bounds memory use. */
static int hash_blocks(digest_function *digest, int fd, uint64_t size, char out[DIGEST_LENGTH + 1])
{
    AUTO_BUFFER struct string_buffer block = {};
    for (uint64_t offset = 0; offset == 0 || offset < size; offset += DIGEST_BLOCK_SIZE) {
        block.length = 0;
        buffer_append(&block, offset > 0 ? out : "");
        if (read_range(fd, offset, MIN(size - offset, DIGEST_BLOCK_SIZE), &block) < 0)
            return -1;
        digest(block.data, block.length, out);
    }
    return 0;
}

static int scan_file(struct discovery *discovery, const struct ledger_root *root,
                     struct ledger_directory *directory, int directory_fd, size_t name_index)
{
    const char *name = INSTRUCTION_NAMES[name_index];
    struct ledger_file *file = &directory->files[name_index];
    struct stat status;
    if (directory_fd < 0 || fstatat(directory_fd, name, &status, 0) < 0)
        return handle_file_errno(file, discovery->err);
    if (!S_ISREG(status.st_mode) || status.st_size == 0) {
        reset_file(file, DELIVERY_ABSENT);
        return 0;
    }
    if (hash_file_status(&status) == file->stat_hash) {
        file->current_stat_hash = file->stat_hash;
        return 0;
    }

    AUTO_CLOSE int fd = open_in_root(root->path, directory->path, name, &status);
    if (fd < 0)
        return handle_file_errno(file, discovery->err);
    /* Checked before reading, so that a write which the digest misses changes the stat hash. */
    bool is_stable = is_timestamp_stable(&status);
    char digest[DIGEST_LENGTH + 1] = {};
    if (status.st_size > INSTRUCTION_FILE_MAX)
        memset(digest, '0', DIGEST_LENGTH);
    else if (!discovery->digest)
        return NEEDS_DIGEST;
    else if (hash_blocks(discovery->digest, fd, status.st_size, digest) < 0)
        return handle_file_errno(file, discovery->err);

    if (strcmp(digest, file->digest) != 0) {
        reset_file(file, DELIVERY_DUPLICATE);
        memcpy(file->digest, digest, sizeof(digest));
    }
    file->size = status.st_size;
    file->current_stat_hash = hash_file_status(&status);
    file->stat_hash = is_stable ? file->current_stat_hash : 0;
    return 0;
}

static int scan_directory(struct discovery *discovery, const struct ledger_root *root,
                          struct ledger_directory *directory)
{
    AUTO_CLOSE int fd = os_open_nofollow(directory->path, OS_OPEN_DIRECTORY, 0);
    for (size_t i = 0; i < INSTRUCTION_NAME_COUNT; i++) {
        int result = scan_file(discovery, root, directory, fd, i);
        if (result != 0)
            return result;
    }

    /* scan_file() marks each changed file as a duplicate. Those with unique content are new. */
    for (size_t i = 0; i < INSTRUCTION_NAME_COUNT; i++) {
        struct ledger_file *file = &directory->files[i];
        bool is_duplicate = false;
        for (size_t other = 0; other < INSTRUCTION_NAME_COUNT; other++)
            is_duplicate |= directory->files[other].state >= DELIVERY_NEW &&
                            strcmp(directory->files[other].digest, file->digest) == 0;
        if (file->state == DELIVERY_DUPLICATE &&
            (!is_duplicate || file->size > INSTRUCTION_FILE_MAX))
            file->state = DELIVERY_NEW;
    }
    return 0;
}

/* Fails if a root is on an unresponsive mount. */
static int probe_roots(const struct record_list *roots, struct error *err)
{
    AUTO_STRING_LIST struct string_list paths = {};
    for (size_t i = 0; i < roots->count; i++)
        if (!roots->items[i].validation_error)
            strlist_add(&paths, roots->items[i].path);
    return paths.arena.failed ? fail_memory(err) : probe_mounts(paths.items, paths.count, err);
}

/* Searches from `start_index`, which is the root's index unless the roots were reordered. */
static struct ledger_root *find_root(struct ledger *ledger, const char *path, size_t start_index)
{
    for (size_t i = 0; i < ledger->root_count; i++) {
        struct ledger_root *root = &ledger->roots[(start_index + i) % ledger->root_count];
        if (strcmp(root->path, path) == 0)
            return root;
    }
    return nullptr;
}

static int scan_root(struct discovery *discovery, const struct record *record, size_t index)
{
    static const char *const REVOCATION_REASONS[] = {
        [MRW_STATE_MISSING] = "is missing",
        [MRW_STATE_REDIRECTED] = "is redirected: its path now resolves to another directory",
        [MRW_STATE_INVALID] = "has an invalid record",
    };
    struct ledger_root *root = find_root(discovery->ledger, record_get_path(record), index);
    mrw_state state = record_read_state(record, nullptr);
    if (state != MRW_STATE_AVAILABLE) {
        /* An invalid duplicate of a valid record does not revoke the root. */
        if (root && root->revocation_reason)
            root->revocation_reason = REVOCATION_REASONS[state];
        return 0;
    }
    if (!root && !(root = ledger_add_root(discovery->ledger, record->recorded_path)))
        return fail_memory(discovery->err);
    root->revocation_reason = nullptr;

    int result = 0;
    for (size_t i = 0; result == 0 && i < root->directory_count; i++)
        result = scan_directory(discovery, root, &root->directories[i]);
    return result;
}

/* Adds `path` to `root` only if it contains an instruction file, which limits the ledger's size. */
static int scan_new_directory(struct discovery *discovery, struct ledger_root *root,
                              const char *path)
{
    struct ledger_directory scanned = {.path = path};
    int result = scan_directory(discovery, root, &scanned);
    bool has_files = false;
    for (size_t i = 0; i < INSTRUCTION_NAME_COUNT; i++)
        has_files |= scanned.files[i].state != DELIVERY_ABSENT;
    if (result != 0 || !has_files)
        return result;

    struct ledger_directory *added = ledger_add_directory(discovery->ledger, root, path);
    if (!added)
        return fail_memory(discovery->err);
    memcpy(added->files, scanned.files, sizeof(scanned.files));
    return 0;
}

/* Scans `path` and its ancestors below its root. Ignores a path outside the additional roots. */
static int scan_touched_path(struct discovery *discovery, const char *path)
{
    struct resolved_path target;
    struct error route_error;
    if (route_resolve_path(discovery->config, path, &target, &route_error) < 0)
        return route_error.code == MRW_E_NO_MEMORY ? fail_memory(discovery->err) : 0;
    struct ledger_root *root = find_root(discovery->ledger, target.root, 0);
    if (!target.record || !root || root->revocation_reason)
        return 0;

    int result = 0;
    for (; result == 0 && path_is_below(target.path, root->path); path_strip_name(target.path))
        if (!ledger_has_directory(root, target.path))
            result = scan_new_directory(discovery, root, target.path);
    return result;
}

int discover_instructions(const struct config *config, const char *const touched[],
                          digest_function *digest, struct ledger *ledger, struct error *err)
{
    const struct record_list *roots = &config->lists[MRW_KIND_ROOT];
    struct discovery discovery = {config, digest, ledger, err};
    for (size_t i = 0; i < ledger->root_count; i++)
        ledger->roots[i].revocation_reason = "was removed from the workspace";

    int result = probe_roots(roots, err);
    for (size_t i = 0; result == 0 && i < roots->count; i++)
        result = scan_root(&discovery, &roots->items[i], i);
    for (size_t i = 0; result == 0 && roots->count > 0 && touched && touched[i]; i++)
        result = scan_touched_path(&discovery, touched[i]);
    return result;
}
