/* bench-fence ROOTS/WORKSPACES ROOT DEPTH...: in the workspace of the cwd, compares the library's
 * file operations on a path DEPTH components below ROOT with the equivalent system calls, then
 * times the registry calls. ROOT and "other", which is not a root, are siblings of the primary. */
#include <fcntl.h>
#include <limits.h>
#include <mrw/mrw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "bench/bench.h"
#include "support/checked.h"

static mrw_workspace *workspace;
static const char *root; /* the last root of the workspace */
static size_t root_count;
static char primary[PATH_MAX], other[PATH_MAX];
static char file[PATH_MAX], relative[PATH_MAX], sibling[PATH_MAX], outside[PATH_MAX];
static char content[1024];

static void require_success(bool condition)
{
    if (!condition) {
        perror("bench-fence");
        exit(1);
    }
}

static void check_path(void *path)
{
    mrw_error *error = nullptr;

    require_success((mrw_check(workspace, nullptr, path, &error) == 0) == (path != outside));
    mrw_error_free(error);
}

static void check_without_error(void *path)
{
    require_success(mrw_check(workspace, nullptr, path, nullptr) < 0);
}

/* Baseline: realpath() and a prefix comparison. For a new file it resolves the parent directory. */
static void check_realpath_prefix(void *path)
{
    char resolved[PATH_MAX], parent[PATH_MAX];

    if (!realpath(path, resolved))
        require_success(path_copy(parent, path) == 0 && path_strip_name(parent) &&
                        realpath(parent, resolved));
    require_success(path_is_within(resolved, root) == (path != outside));
}

static void open_fenced(void *path)
{
    require_success(close(mrw_open(workspace, nullptr, path, O_WRONLY, 0, nullptr)) == 0);
}

static void open_unfenced(void *path)
{
    require_success(close(open(path, O_WRONLY | O_CLOEXEC)) == 0);
}

static void write_file_through_fence(void *path)
{
    require_success(
        mrw_write(workspace, nullptr, path, content, sizeof(content), nullptr, nullptr) == 0);
}

static void write_unfenced(void *path)
{
    int fd = open_checked(sibling, O_WRONLY | O_CREAT | O_EXCL);
    require_success(write_all(fd, content, sizeof(content)) == 0 && fsync(fd) == 0 &&
                    close(fd) == 0 && rename(sibling, path) == 0);
}

static void edit_fenced(void *path)
{
    require_success(mrw_edit(workspace, nullptr, path, "needle", "needle", nullptr, nullptr) == 1);
}

static void modify_entries_fenced(void *path)
{
    require_success(mrw_mkdir(workspace, nullptr, path, 0777, 0, nullptr) == 0 &&
                    mrw_remove_tree(workspace, nullptr, path, nullptr) == 0 &&
                    mrw_symlink(workspace, nullptr, "f", path, nullptr) == 0 &&
                    mrw_rename(workspace, nullptr, path, path, nullptr) == 0 &&
                    mrw_unlink(workspace, nullptr, path, nullptr) == 0 &&
                    mrw_link(workspace, nullptr, file, path, nullptr) == 0 &&
                    mrw_unlink(workspace, nullptr, path, nullptr) == 0);
}

static void modify_entries_unfenced(void *path)
{
    require_success(mkdir(path, 0777) == 0 && rmdir(path) == 0 && symlink("f", path) == 0 &&
                    rename(path, path) == 0 && unlink(path) == 0 && link(file, path) == 0 &&
                    unlink(path) == 0);
}

static void set_metadata_fenced(void *path)
{
    require_success(mrw_chmod(workspace, nullptr, path, 0644, nullptr) == 0 &&
                    mrw_touch(workspace, nullptr, path, nullptr) == 0);
}

static void set_metadata_unfenced(void *path)
{
    require_success(chmod(path, 0644) == 0 && utimensat(AT_FDCWD, path, nullptr, 0) == 0);
}

static void stat_fenced(void *path)
{
    require_success(mrw_stat_version(workspace, path, &(mrw_file_version){0}, nullptr) == 0);
}

static void stat_unfenced(void *path)
{
    require_success(stat(path, &(struct stat){0}) == 0);
}

static void open_workspace(void *path)
{
    mrw_workspace *second = mrw_workspace_open(path, nullptr, nullptr);

    require_success(second && mrw_has_records(second, nullptr) == 1);
    mrw_workspace_close(second);
}

static void list_records(void *unused)
{
    mrw_listing *listing = mrw_list(workspace, nullptr);

    (void)unused;
    require_success(listing);
    mrw_listing_free(listing);
}

static void send_request(void *method)
{
    AUTO_FREE char *result = mrw_request(workspace, method, nullptr, nullptr);
    require_success(result);
}

/* Each of the following functions makes a change and reverts it. */

static void remove_and_add_root(void *path)
{
    require_success(mrw_remove(workspace, path, nullptr) == 0 &&
                    mrw_add(workspace, path, nullptr, MRW_ACCESS_INHERIT, 0, nullptr) == 0);
}

static void toggle_alias(void *path)
{
    require_success(mrw_set_alias(workspace, path, "last", nullptr) == 0 &&
                    mrw_set_alias(workspace, path, nullptr, nullptr) == 0);
}

static void toggle_access(void *path)
{
    require_success(mrw_set_access(workspace, path, MRW_ACCESS_READ_ONLY, nullptr) == 0 &&
                    mrw_set_access(workspace, path, MRW_ACCESS_INHERIT, nullptr) == 0);
}

static void move_root(void *path)
{
    require_success(mrw_move(workspace, path, 1, nullptr) == 0 &&
                    mrw_move(workspace, path, root_count, nullptr) == 0);
}

static void toggle_protection(void *path)
{
    require_success(mrw_protect(workspace, path, true, nullptr) == 0 &&
                    mrw_protect(workspace, path, false, nullptr) == 0);
}

static void toggle_allowance(void *path)
{
    require_success(mrw_allow(workspace, path, true, nullptr) == 0 &&
                    mrw_allow(workspace, path, false, nullptr) == 0);
}

static void toggle_cap(void *tool)
{
    require_success(mrw_cap(workspace, tool, true, nullptr) == 0 &&
                    mrw_cap(workspace, tool, false, nullptr) == 0);
}

static void write_twice_unfenced(void *unused)
{
    (void)unused;
    write_unfenced(file);
    write_unfenced(file);
}

struct job {
    const char *name;
    void *argument;
    void (*run)(void *);
    const char *baseline_name;
    void (*run_baseline)(void *); /* may be NULL */
    int batch_size;
};

static const struct job path_jobs[] = {
    {"check", file, check_path, "realpath+prefix", check_realpath_prefix, 200},
    {"check of a new file", sibling, check_path, "realpath+prefix", check_realpath_prefix, 100},
    {"check through ..", relative, check_path, "realpath+prefix", check_realpath_prefix, 100},
    {"denial", outside, check_without_error, "realpath+prefix", check_realpath_prefix, 50},
    {"denial, with its hint", outside, check_path, "realpath+prefix", check_realpath_prefix, 20},
    {"open", file, open_fenced, "open", open_unfenced, 200},
    {"stat_version", file, stat_fenced, "stat", stat_unfenced, 100},
    {"write of 1 KiB", file, write_file_through_fence, "fsync+rename", write_unfenced, 1},
    {"edit of 1 KiB", file, edit_fenced, "fsync+rename", write_unfenced, 1},
    {"7 entry operations", sibling, modify_entries_fenced, "plain", modify_entries_unfenced, 3},
    {"chmod and touch", file, set_metadata_fenced, "plain", set_metadata_unfenced, 20},
};

static void time_jobs(const char *label, const struct job jobs[], size_t count, int rounds)
{
    for (const struct job *job = jobs; job < jobs + count; job++) {
        struct benchmark pair[] = {{"mrw", job->run, job->argument, 0},
                                   {job->baseline_name, job->run_baseline, job->argument, 0}};
        char name[128];

        bench_measure(pair, job->run_baseline ? 2 : 1, rounds, job->batch_size);
        snprintf(name, sizeof(name), "%s, %s", label, job->name);
        bench_report(name, &pair[0], job->run_baseline ? &pair[1] : nullptr);
    }
}

/* Sets `out` to a path `depth` components below `base` that ends in `name`, and creates its parent
 * directories. */
static void create_nested_path(char out[PATH_MAX], const char *base, int depth, const char *name)
{
    require_success(path_copy(out, base) == 0);
    for (int i = 1; i < depth; i++)
        require_success(path_join(out, out, "level") == 0);
    require_success(make_directories(out, 0777) == 0 && path_join(out, out, name) == 0);
}

int main(int argc, char **argv)
{
    char label[64], relative_root[PATH_MAX], protected_path[PATH_MAX];

    require_success(argc > 3 && getcwd(primary, sizeof(primary)) && realpath("../other", other) &&
                    (workspace = mrw_workspace_open(primary, nullptr, nullptr)));
    root = argv[2];
    root_count = strtoul(argv[1], nullptr, 10);
    require_success(path_join(relative_root, "..", path_get_name(root)) == 0 &&
                    path_join(protected_path, primary, ".git") == 0);
    memset(content, '.', sizeof(content));
    memcpy(content, "needle", sizeof("needle") - 1);

    for (char **depth = argv + 3; *depth; depth++) {
        create_nested_path(file, root, parse_int_checked(*depth), "f");
        create_nested_path(relative, relative_root, parse_int_checked(*depth), "f");
        create_nested_path(sibling, root, parse_int_checked(*depth), "new");
        create_nested_path(outside, other, parse_int_checked(*depth), "f");
        write_unfenced(file);
        snprintf(label, sizeof(label), "%s, depth %s", argv[1], *depth);
        time_jobs(label, path_jobs, COUNT_OF(path_jobs), 101);
    }

    const struct job registry_jobs[] = {
        {"workspace_open", primary, open_workspace, .batch_size = 3},
        {"list", nullptr, list_records, .batch_size = 3},
        {"request of scope", "scope", send_request, .batch_size = 3},
        {"remove and add", argv[2], remove_and_add_root, "2 fsync+rename", write_twice_unfenced, 1},
        {"set_alias and undo", argv[2], toggle_alias, "2 fsync+rename", write_twice_unfenced, 1},
        {"set_access and undo", argv[2], toggle_access, "2 fsync+rename", write_twice_unfenced, 1},
        {"move and undo", argv[2], move_root, "2 fsync+rename", write_twice_unfenced, 1},
        {"protect and undo", protected_path, toggle_protection, "2 fsync+rename",
         write_twice_unfenced, 1},
        {"allow and undo", other, toggle_allowance, "2 fsync+rename", write_twice_unfenced, 1},
        {"cap and undo", "bash", toggle_cap, "2 fsync+rename", write_twice_unfenced, 1},
    };
    time_jobs(argv[1], registry_jobs, COUNT_OF(registry_jobs), 21);
    mrw_workspace_close(workspace);
    return 0;
}
