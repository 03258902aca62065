/* random-parity MRW PROVIDER FIRST_SEED SEEDS: differential test of the fence and the kernel
 * sandbox.
 *
 * Each seed builds two identical directory trees below the cwd and applies the same random
 * operations to both: through the fence in one, and in a child of mrw_spawn() in the other. Between
 * epochs it changes the records, the caller and the files. The results and the final trees must be
 * equal. */
#include "support/checked.h"

#include <dirent.h>
#include <fcntl.h>
#include <mrw/mrw.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "parity/expectations.h"
#include "parity/worker_process.h"

enum {
    FENCED,
    CONFINED,
    TREE_COUNT,
    EPOCH_COUNT = 12,
    STEPS_PER_EPOCH = 25,
    NAME_SIZE = 64
};

static const char *const TOP_DIRECTORIES[] = {"app", "one", "two", "out"};
static const char *const NAMES[] = {"a", "b", "c"};

/* An operation that applies to either tree. A leading "/" denotes the tree's base directory. */
struct change {
    enum action action;
    char path[NAME_SIZE];
    char other[NAME_SIZE];
};

static struct tree {
    char base[PATH_MAX];
    mrw_workspace *workspace;
} trees[TREE_COUNT];

static char *executable;
static const char *provider;
static unsigned seed;
static unsigned short random_state[3];
static mrw_caller caller;
static struct worker_process worker;
static struct string_buffer history;
static unsigned success_count, denied_count, cross_device_count, unsupported_count;

[[noreturn]] static void fail_seed(const char *format, ...) PRINTF_LIKE(1, 2);
[[noreturn]] static void fail_seed(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%sseed %u, %s: ", history.data ? history.data : "", seed, provider);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

static unsigned get_random_index(unsigned limit)
{
    return (unsigned)(nrand48(random_state) >> 8) % limit;
}

#define PICK_RANDOM(array) ((array)[get_random_index(COUNT_OF(array))])

static void generate_path(char out[NAME_SIZE], const char *prefix, unsigned depth)
{
    int length = snprintf(out, NAME_SIZE, "%s", prefix);
    for (unsigned i = 0; i < depth; i++) {
        const char *name = i + 1 < depth && get_random_index(8) == 0 ? ".." : PICK_RANDOM(NAMES);
        length += snprintf(out + length, NAME_SIZE - length, "%s%s", length ? "/" : "", name);
    }
}

/* `base_prefix` is "/" for a path in the tree, or a relative prefix such as "../" for a symlink
 * target. */
static void generate_tree_path(char out[NAME_SIZE], const char *base_prefix)
{
    static const unsigned depths[] = {0, 1, 1, 1, 1, 2, 2, 2, 2, 3};
    char prefix[NAME_SIZE];
    snprintf(prefix, sizeof prefix, "%s%s", base_prefix, PICK_RANDOM(TOP_DIRECTORIES));
    generate_path(out, prefix, PICK_RANDOM(depths));
}

static const char *get_tree_path(int tree, const char *path, char out[PATH_MAX])
{
    if (snprintf(out, PATH_MAX, "%s%s", path[0] == '/' ? trees[tree].base : "", path) >= PATH_MAX)
        fail_seed("a path below the cwd exceeds PATH_MAX");
    return out;
}

/* Symlinks and ".." can resolve outside the tree, where full access would permit the operation. */
static bool resolves_inside_tree(const char *path)
{
    char unresolved[PATH_MAX], resolved[PATH_MAX];
    get_tree_path(FENCED, path, unresolved);
    for (int follow = 0; follow < 2; follow++) {
        if (path_resolve(resolved, unresolved, follow) == 0 &&
            !path_is_below(resolved, trees[FENCED].base))
            return false;
    }
    return true;
}

static uint64_t get_inode(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? status.st_ino : 0;
}

static struct change generate_change(void)
{
    static const enum action actions[] = {
        ACTION_CREATE,  ACTION_OVERWRITE, ACTION_APPEND, ACTION_TRUNCATE, ACTION_OPEN_TRUNCATE,
        ACTION_MKDIR,   ACTION_MKDIR,     ACTION_MKDIR,  ACTION_RENAME,   ACTION_RENAME,
        ACTION_SYMLINK, ACTION_SYMLINK,   ACTION_LINK,   ACTION_UNLINK,   ACTION_UNLINK,
        ACTION_CHMOD,   ACTION_TOUCH,
    };
    static const char *const link_prefixes[] = {"/", "/", "../", "../../"};
    struct change change = {.action = PICK_RANDOM(actions)};
    bool has_two_paths = change.action == ACTION_RENAME || change.action == ACTION_LINK;
    do {
        generate_tree_path(change.path, "/");
        if (has_two_paths)
            generate_tree_path(change.other, "/");
    } while (!resolves_inside_tree(change.path) ||
             (has_two_paths && !resolves_inside_tree(change.other)));
    if (change.action == ACTION_SYMLINK && get_random_index(4) == 0)
        generate_path(change.other, "", 1 + get_random_index(2));
    else if (change.action == ACTION_SYMLINK)
        generate_tree_path(change.other, PICK_RANDOM(link_prefixes));

    /* The fence uses one function for unlink and rmdir, and its atomic write detaches hard
     * links. */
    char path[PATH_MAX], other[PATH_MAX];
    struct stat status;
    get_tree_path(FENCED, change.path, path);
    if (change.action == ACTION_UNLINK && lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
        change.action = ACTION_RMDIR;
    if (change.action == ACTION_OVERWRITE && stat(path, &status) == 0 && status.st_nlink > 1)
        change.action = ACTION_APPEND;
    /* A rename onto the same inode is a no-op that the kernel permits before it checks mounts. */
    if (change.action == ACTION_RENAME && get_inode(path) != 0 &&
        get_inode(path) == get_inode(get_tree_path(FENCED, change.other, other)))
        change.action = ACTION_TOUCH;
    return change;
}

static void log_change(const char *origin, const struct change *change)
{
    const struct test_operation *operation = TEST_OPERATIONS;
    while (operation->action != change->action)
        operation++;
    buffer_printf(&history, "%s: %s %s %s\n", origin, operation->name, change->path, change->other);
}

static void change_disk(const struct change *change)
{
    char path[PATH_MAX], other[PATH_MAX];
    for (int tree = 0; tree < TREE_COUNT; tree++) {
        int error = run_syscall_action(change->action, get_tree_path(tree, change->path, path),
                                       get_tree_path(tree, change->other, other));
        if (error == 0 && tree == FENCED)
            log_change("unconfined", change);
    }
}

/* Applies a random record change. Most fail as nested or missing, and must fail in both trees. */
static void change_records(void)
{
    char record_path[NAME_SIZE], prefix[NAME_SIZE], path[PATH_MAX];
    unsigned kind = get_random_index(10);
    mrw_access access = (mrw_access)get_random_index(3);
    snprintf(prefix, sizeof prefix, "/%s", PICK_RANDOM(TOP_DIRECTORIES));
    generate_path(record_path, prefix,
                  kind < 6 ? get_random_index(4) / 3 : 1 + get_random_index(2));
    bool enabled = get_random_index(3) > 0;
    if (!resolves_inside_tree(record_path))
        return;

    int results[TREE_COUNT];
    const char *operation_name = nullptr;
    for (int tree = 0; tree < TREE_COUNT; tree++) {
        mrw_workspace *workspace = trees[tree].workspace;
        get_tree_path(tree, record_path, path);
        if (kind < 4)
            operation_name = "add",
            results[tree] = mrw_add(workspace, path, nullptr, access, 0, nullptr);
        else if (kind == 4)
            operation_name = "remove", results[tree] = mrw_remove(workspace, path, nullptr);
        else if (kind == 5)
            operation_name = "access",
            results[tree] = mrw_set_access(workspace, path, access, nullptr);
        else if (kind < 8)
            operation_name = "protect",
            results[tree] = mrw_protect(workspace, path, enabled, nullptr);
        else if (kind == 8)
            operation_name = "allow", results[tree] = mrw_allow(workspace, path, enabled, nullptr);
        else
            operation_name = "cap", results[tree] = mrw_cap(workspace, "capped", enabled, nullptr);
    }
    if (results[FENCED] != results[CONFINED])
        fail_seed("%s %s returned different results in the two trees", operation_name, record_path);
    if (results[FENCED] == 0)
        buffer_printf(&history, "mrw %s %s (access %d, on %d)\n", operation_name, record_path,
                      access, enabled);
}

static void change_caller(void)
{
    static const mrw_mode modes[] = {MRW_MODE_WORKSPACE_WRITE, MRW_MODE_WORKSPACE_WRITE,
                                     MRW_MODE_READ_ONLY, MRW_MODE_DANGER_FULL_ACCESS};
    static const char *const tools[] = {MRW_TOOL_USER, "capped", "free", nullptr};
    caller.mode = PICK_RANDOM(modes);
    caller.tool = PICK_RANDOM(tools);
    buffer_printf(&history, "mode %d, tool '%s'\n", caller.mode,
                  caller.tool ? caller.tool : "NULL");
}

static uint64_t mix_hash(uint64_t digest, uint64_t value)
{
    return (digest ^ value) * 0x100000001b3 + 1;
}

/* Returns an order-independent hash of the names, types, modes and file sizes below `name`. */
static uint64_t hash_tree(int parent, const char *name)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        fail_seed("cannot stat %s: %s", name, strerror(errno));
    uint64_t digest = mix_hash(status.st_mode, S_ISREG(status.st_mode) ? status.st_size : 0);
    if (!S_ISDIR(status.st_mode))
        return digest;
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *directory = fd < 0 ? nullptr : fdopendir(fd);
    if (!directory)
        fail_seed("cannot read %s: %s", name, strerror(errno));
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            digest +=
                mix_hash(hash_tree(fd, entry->d_name), entry->d_name[0] << 8 | entry->d_name[1]);
    }
    closedir(directory);
    return digest;
}

/* A running process keeps its initial policy, so results are compared only while this hash is
 * unchanged. */
static uint64_t hash_record_states(void)
{
    mrw_workspace *workspace = trees[CONFINED].workspace;
    uint64_t digest = get_inode(mrw_workspace_primary(workspace));
    mrw_listing *listing = mrw_list(workspace, nullptr);
    for (mrw_kind kind = MRW_KIND_ROOT; listing && kind <= MRW_KIND_ALLOWANCE; kind++) {
        const mrw_record *record;
        for (size_t i = 0; (record = mrw_listing_record(listing, kind, i)); i++)
            digest = mix_hash(mix_hash(digest, record->state), get_inode(record->recorded_path));
    }
    mrw_listing_free(listing);
    return digest;
}

static bool has_denies(void)
{
    mrw_listing *listing = mrw_list(trees[CONFINED].workspace, nullptr);
    if (!listing)
        fail_seed("mrw_list failed");
    bool found = mrw_listing_record(listing, MRW_KIND_PROTECTED, 0) || mrw_listing_cap(listing, 0);
    const mrw_record *root;
    for (size_t i = 0; (root = mrw_listing_record(listing, MRW_KIND_ROOT, i)); i++)
        found |= root->access == MRW_ACCESS_READ_ONLY;
    mrw_listing_free(listing);
    return found;
}

/* Returns false if the provider does not support the policy. */
static bool start_worker(void)
{
    int socket_fds[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, socket_fds) < 0)
        fail_seed("socketpair: %s", strerror(errno));
    mrw_spawn_options options = {
        {provider, 0}, "/", nullptr, (int[]){socket_fds[1], socket_fds[1], -1}};
    mrw_error *error = nullptr;
    pid_t pid = mrw_spawn(trees[CONFINED].workspace, &caller, &options,
                          (char *[]){executable, "parity", "--actor", nullptr}, &error);
    close(socket_fds[1]);
    if (pid < 0) {
        if (!has_denies())
            fail_seed("%s", mrw_error_message(error));
        buffer_printf(&history, "not started: %s\n", mrw_error_message(error));
        mrw_error_free(error);
        close(socket_fds[0]);
        unsupported_count++;
        return false;
    }
    worker = (struct worker_process){pid, socket_fds[0]};
    if (!worker_process_receive_handshake(&worker))
        fail_seed("the worker process did not start");
    return true;
}

/* Applies `change` to both trees and compares the results. Returns true if it succeeded. */
static bool compare_change(const struct change *change)
{
    char path[PATH_MAX], other[PATH_MAX];
    struct error err;
    int kernel_errno = worker_process_run_action(
        &worker, change->action, get_tree_path(CONFINED, change->path, path),
        get_tree_path(CONFINED, change->other, other), &err);
    if (kernel_errno < 0)
        fail_seed("%s", err.message);
    if (kernel_errno == EXDEV && get_provider_limitations(provider).uses_mounts) {
        cross_device_count++;
        return false;
    }
    int fence_errno = run_fence_action(trees[FENCED].workspace, &caller, change->action,
                                       get_tree_path(FENCED, change->path, path),
                                       get_tree_path(FENCED, change->other, other));
    if (kernel_errno == 0 || fence_errno == 0)
        log_change("compared", change);
    if ((kernel_errno == 0) != (fence_errno == 0))
        fail_seed("the kernel returned %d (%s), but the fence returned %d", kernel_errno,
                  strerror(kernel_errno), fence_errno);
    success_count += kernel_errno == 0;
    denied_count += is_denial_errno(kernel_errno);
    return kernel_errno == 0;
}

static void run_epoch(void)
{
    change_caller();
    for (unsigned i = get_random_index(4); i > 0; i--)
        change_records();
    for (unsigned i = get_random_index(6); i > 0; i--) {
        struct change change = generate_change();
        change_disk(&change);
    }
    uint64_t states = hash_record_states();
    if (!start_worker())
        return;
    for (int i = 0; i < STEPS_PER_EPOCH; i++) {
        struct change change = generate_change();
        if (compare_change(&change) && hash_record_states() != states)
            break;
    }
    worker_process_stop(&worker);
    if (hash_tree(AT_FDCWD, trees[FENCED].base) != hash_tree(AT_FDCWD, trees[CONFINED].base))
        fail_seed("the trees %s and %s differ", trees[FENCED].base, trees[CONFINED].base);
}

static void build_tree(int tree, const char *cwd)
{
    char name[NAME_SIZE], path[PATH_MAX];
    snprintf(name, sizeof name, "%s-%u/%d/tree", provider, seed, tree);
    if (path_join(trees[tree].base, cwd, name) < 0)
        fail_seed("a path below the cwd exceeds PATH_MAX");
    for (size_t i = 0; i < COUNT_OF(TOP_DIRECTORIES); i++) {
        snprintf(name, sizeof name, "/%s/a/b", TOP_DIRECTORIES[i]);
        if (make_directories(get_tree_path(tree, name, path), 0755) < 0)
            fail_seed("cannot create directory %s: %s", path, strerror(errno));
    }
    mrw_error *error = nullptr;
    trees[tree].workspace = mrw_workspace_open(get_tree_path(tree, "/app", path),
                                               &(mrw_options){nullptr, executable}, &error);
    if (!trees[tree].workspace)
        fail_seed("%s", mrw_error_message(error));
}

/* The denies of one workspace apply to all others, so they would restrict later seeds. */
static void remove_records(mrw_workspace *workspace)
{
    mrw_listing *listing = mrw_list(workspace, nullptr);
    if (!listing)
        fail_seed("mrw_list failed");
    mrw_error *error = nullptr;
    for (mrw_kind kind = MRW_KIND_ROOT; kind <= MRW_KIND_ALLOWANCE; kind++) {
        const mrw_record *record;
        for (size_t i = 0; (record = mrw_listing_record(listing, kind, i)); i++) {
            if (kind == MRW_KIND_ROOT)
                mrw_remove(workspace, record->id, &error);
            else if (kind == MRW_KIND_PROTECTED)
                mrw_protect(workspace, record->path, false, &error);
            else
                mrw_allow(workspace, record->path, false, &error);
            if (error)
                fail_seed("cannot remove %s: %s", record->path, mrw_error_message(error));
        }
    }
    if (mrw_listing_cap(listing, 0) && mrw_cap(workspace, "capped", false, &error) < 0)
        fail_seed("cannot remove the cap: %s", mrw_error_message(error));
    mrw_listing_free(listing);
}

static void run_seed(const char *cwd)
{
    memcpy(random_state, (unsigned short[]){0x330e, seed & 0xffff, seed >> 16}, 6);
    for (int tree = 0; tree < TREE_COUNT; tree++)
        build_tree(tree, cwd);
    for (int i = 0; i < 40; i++) {
        struct change change = generate_change();
        if (strchr(change.path + 1, '/'))
            change_disk(&change);
    }
    for (int i = 0; i < EPOCH_COUNT; i++)
        run_epoch();
    for (int tree = 0; tree < TREE_COUNT; tree++) {
        remove_records(trees[tree].workspace);
        mrw_workspace_close(trees[tree].workspace);
    }
    buffer_clear(&history);
}

int main(int argc, char **argv)
{
    char cwd[PATH_MAX];
    if (argc != 5 || !getcwd(cwd, sizeof cwd))
        return 2;
    executable = argv[1];
    provider = argv[2];
    unsigned first = parse_int_checked(argv[3]), count = parse_int_checked(argv[4]);
    for (seed = first; seed < first + count; seed++)
        run_seed(cwd);
    printf("%u %u %u %u\n", success_count, denied_count, cross_device_count, unsupported_count);
    return 0;
}
