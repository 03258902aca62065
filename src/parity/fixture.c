#include "parity/fixture.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/os.h"
#include "base/path.h"
#include "lib/workspace.h"

static int create_temp_directory(char out[PATH_MAX], const char *parent, struct error *err)
{
    char path[PATH_MAX];
    if (!realpath(parent, path) || path_join(path, path, "mrw-parity.XXXXXX") < 0 || !mkdtemp(path))
        return fail_errno(err, "cannot create a temporary directory in %s", parent);
    return path_copy(out, path);
}

int test_directories_create(struct test_directories *directories, const char *parent,
                            struct error *err)
{
    umask(022);
    int result = create_temp_directory(directories->base, parent, err);
    for (const char *const *temp = os_get_shared_temp_directories(); result == 0 && *temp; temp++)
        if (path_is_within(directories->base, *temp))
            result = fail(err, MRW_E_USAGE, "%s is in the shared temp directory %s", parent, *temp);
    if (result < 0)
        return hint(err, "specify a writable directory outside /tmp with --scratch DIR");
    if (create_temp_directory(directories->tmp, "/tmp", err) < 0 ||
        (access("/dev/shm", W_OK) == 0 &&
         create_temp_directory(directories->shm, "/dev/shm", err) < 0))
        return -1;

    char home[PATH_MAX], state[PATH_MAX];
    if (path_join(home, directories->base, "home") < 0 || mkdir(home, 0700) < 0 ||
        path_join(state, directories->base, "state") < 0 || setenv("HOME", home, 1) < 0 ||
        setenv("MRW_HOME", state, 1) < 0 || unsetenv("XDG_STATE_HOME") < 0 ||
        unsetenv("XDG_CACHE_HOME") < 0 || setenv("MRW_IDLE_MS", "100", 1) < 0 || chdir("/") < 0)
        return fail_errno(err, "cannot initialize %s", directories->base);
    return path_copy(directories->state, state);
}

void test_directories_remove(struct test_directories *directories)
{
    mrw_options options = {.state_dir = directories->state};
    AUTO_CLIENT struct client *client =
        *directories->state ? client_new(&options, nullptr) : nullptr;
    if (client) {
        client_disable_autostart(client);
        cJSON_Delete(client_call(client, "stop", nullptr, nullptr));
    }
    const char *const paths[] = {directories->base, directories->tmp, directories->shm};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (*paths[i])
            remove_tree_at(AT_FDCWD, paths[i]);
}

int fixture_expand_path(const struct fixture *fixture, const char *path, const char *suffix,
                        char out[PATH_MAX])
{
    static const char *const variables[] = {"$tmp", "$shm", "$own", "$state"};
    const char *const values[] = {fixture->tmp, fixture->directories->shm, fixture->cache,
                                  fixture->directories->state};
    char expanded[2 * PATH_MAX];
    const char *prefix = "";
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (strncmp(path, variables[i], strlen(variables[i])) != 0)
            continue;
        path += strlen(variables[i]);
        prefix = values[i];
        if (!*prefix) {
            errno = ENOENT;
            return -1;
        }
    }
    snprintf(expanded, sizeof expanded, "%s%s%s", prefix, path, suffix);
    return path_join(out, fixture->base, expanded);
}

int fixture_write_file(const char *path, const char *content)
{
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    return file < 0 ? -1 : write_all(file, content, strlen(content));
}

static int create_parent_directory(const char *path)
{
    char parent[PATH_MAX];
    path_copy(parent, path);
    path_strip_name(parent);
    return make_directories(parent, 0755);
}

/* Creates only the entries that identify a repository, since mrw never runs git. */
static int create_repository(const char *directory)
{
    char path[PATH_MAX];
    if (path_join(path, directory, "objects") < 0 || make_directories(path, 0755) < 0 ||
        path_join(path, directory, "refs") < 0 || make_directories(path, 0755) < 0 ||
        path_join(path, directory, "HEAD") < 0)
        return -1;
    return fixture_write_file(path, "ref: refs/heads/main\n");
}

/* Returns -1 with `*error` set if the library fails, or with errno if a system call fails. */
static int run_setup_step(const struct fixture *fixture, const struct setup_step *step,
                          const char *path, mrw_error **error)
{
    AUTO_BUFFER struct string_buffer content = {};
    mrw_access access;
    char new_path[PATH_MAX];
    switch (step->kind) {
    case CREATE_FILE:
        for (const char *cursor = step->text; *cursor; cursor++)
            if (*cursor == '@')
                buffer_append(&content, fixture->base);
            else
                buffer_append_n(&content, cursor, 1);
        return content.failed || !content.data ? -1 : fixture_write_file(path, content.data);
    case CREATE_SYMLINK:
        return remove(path) < 0 && errno != ENOENT ? -1 : symlink(step->text, path);
    case CREATE_REPOSITORY:
        return create_repository(path);
    case DELETE:
        return remove(path);
    case RENAME:
        return fixture_expand_path(fixture, step->text, "", new_path) ?: rename(path, new_path);
    case ADD_ROOT:
        if (make_directories(path, 0755) < 0 || access_parse(step->text, &access, nullptr) < 0)
            return -1;
        return mrw_add(fixture->workspace, path, nullptr, access, 0, error);
    case ADD_PROTECTED:
        return make_directories(path, 0755) ?: mrw_protect(fixture->workspace, path, true, error);
    case ADD_ALLOWANCE:
        return make_directories(path, 0755) ?: mrw_allow(fixture->workspace, path, true, error);
    case ADD_CAP:
        return mrw_cap(fixture->workspace, step->path, true, error);
    default:
        return make_directories(path, 0755);
    }
}

int fixture_run_step(const struct fixture *fixture, const struct setup_step *step,
                     struct error *err)
{
    char path[PATH_MAX];
    mrw_error *error = nullptr;
    if (fixture_expand_path(fixture, step->path, "", path) == 0 &&
        create_parent_directory(path) == 0 && run_setup_step(fixture, step, path, &error) >= 0)
        return 0;
    if (!error)
        return fail_errno(err, "cannot initialize %s in %s", step->path, fixture->base);
    fail(err, mrw_error_code(error), "cannot record %s: %s", path, mrw_error_message(error));
    mrw_error_free(error);
    return -1;
}

int fixture_set_up(struct fixture *fixture, struct error *err)
{
    static int fixture_count;
    const struct scenario *scenario = fixture->scenario;
    char name[24], path[PATH_MAX];
    snprintf(name, sizeof name, "%d", fixture_count++);
    if (path_join(fixture->base, fixture->directories->base, name) < 0 ||
        path_join(fixture->tmp, fixture->directories->tmp, name) < 0 ||
        fixture_expand_path(fixture, scenario->primary, "", path) < 0 ||
        make_directories(path, 0755) < 0)
        return fail_errno(err, "cannot create a primary in %s", fixture->directories->base);

    AUTO_POLICY_REF struct policy_ref ref = {};
    fixture->workspace = workspace_open(path, nullptr, nullptr, err);
    if (!fixture->workspace || workspace_get_policy(fixture->workspace, nullptr, &ref, err) < 0)
        return -1;
    if (ref.config->user_dirs.cache_dir)
        path_copy(fixture->cache, ref.config->user_dirs.cache_dir);

    for (const struct setup_step *step = scenario->steps; step->path; step++)
        if (fixture_run_step(fixture, step, err) < 0)
            return -1;
    for (const struct test_path *row = scenario->test_paths; row->path; row++)
        if (row->kind == ENTRY &&
            fixture_expand_path(fixture, row->target ?: row->path, "", path) == 0 &&
            create_parent_directory(path) < 0)
            return fail_errno(err, "cannot create the parent directory of %s", path);
    return 0;
}

void fixture_tear_down(struct fixture *fixture)
{
    /* A protected path applies to every workspace, so it would restrict later scenarios. */
    mrw_listing *listing = fixture->workspace ? mrw_list(fixture->workspace, nullptr) : nullptr;
    const mrw_record *record;
    for (size_t i = 0; listing && (record = mrw_listing_record(listing, MRW_KIND_PROTECTED, i));
         i++)
        mrw_protect(fixture->workspace, record->path, false, nullptr);
    mrw_listing_free(listing);
    mrw_workspace_close(TAKE(fixture->workspace));
}
