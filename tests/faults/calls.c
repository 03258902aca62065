/* The call tables: see calls.h. In a `run` function, only the library allocates memory. */
#include "faults/calls.h"

#include <fcntl.h>
#include <limits.h>
#include <mrw/context.h>
#include <mrw/mrw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

const char *target_path;
char call_output[1 << 16];

const char *get_sibling_path(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/code/%s", getenv("HOME"), name);
    return path;
}

PRINTF_LIKE(1, 2) static void append_output(const char *format, ...)
{
    size_t length = strlen(call_output);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(call_output + length, sizeof call_output - length, format, arguments);
    va_end(arguments);
}

static int append_and_free_text(char *text)
{
    if (!text)
        return -1;
    append_output("%s", text);
    free(text);
    return 0;
}

#define DEFINE_CALL(name) static int name(mrw_workspace *workspace, mrw_error **error)
#define FORWARD_CALL(name, function, ...)                 \
    DEFINE_CALL(name)                                     \
    {                                                     \
        return function(workspace, ##__VA_ARGS__, error); \
    }

/* Fenced file operations */

static void create_file(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    write_all(fd, "old\n", 4);
}

static void remove_target(mrw_workspace *workspace)
{
    (void)workspace;
    remove_tree_at(AT_FDCWD, target_path);
    create_file("source");
}

static void create_target_file(mrw_workspace *workspace)
{
    remove_target(workspace);
    create_file(target_path);
}

static void create_target_tree(mrw_workspace *workspace)
{
    char path[PATH_MAX];
    remove_target(workspace);
    snprintf(path, sizeof path, "%s/a/b", target_path);
    make_directories(path, 0755);
}

DEFINE_CALL(call_open)
{
    AUTO_CLOSE int fd = mrw_open(workspace, nullptr, target_path, O_WRONLY | O_CREAT, 0644, error);
    return fd < 0 ? -1 : 0;
}

DEFINE_CALL(call_spawn)
{
    char *argv[] = {"sh", "-c", "echo started >started; true >\"$0\"", (char *)target_path,
                    nullptr};
    AUTO_CLOSE int null_fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
    mrw_spawn_options options = {.stdio = (int[]){-1, -1, null_fd}};
    unlink("started");
    int status = 0;
    pid_t pid = mrw_spawn(workspace, nullptr, &options, argv, error);
    if (pid < 0 || waitpid(pid, &status, 0) < 0)
        return -1;
    append_output("started %d, status %d", access("started", F_OK), status);
    return 0;
}

FORWARD_CALL(call_check, mrw_check, nullptr, target_path)
FORWARD_CALL(call_write, mrw_write, nullptr, target_path, "new\n", 4, nullptr)
FORWARD_CALL(call_edit, mrw_edit, nullptr, target_path, "old", "newer", nullptr)
FORWARD_CALL(call_write_with_result, mrw_write_with_result, nullptr, target_path, "new\n", 4,
             nullptr, &(mrw_write_result){0})
FORWARD_CALL(call_edit_with_result, mrw_edit_with_result, nullptr, target_path, "old", "newer",
             nullptr, &(mrw_write_result){0})
FORWARD_CALL(call_mkdir, mrw_mkdir, nullptr, target_path, 0755, MRW_PARENTS)
FORWARD_CALL(call_rename, mrw_rename, nullptr, "source", target_path)
FORWARD_CALL(call_link, mrw_link, nullptr, "source", target_path)
FORWARD_CALL(call_symlink, mrw_symlink, nullptr, "anywhere", target_path)
FORWARD_CALL(call_unlink, mrw_unlink, nullptr, target_path)
FORWARD_CALL(call_remove_tree, mrw_remove_tree, nullptr, target_path)
FORWARD_CALL(call_chmod, mrw_chmod, nullptr, target_path, 0600)
FORWARD_CALL(call_touch, mrw_touch, nullptr, target_path)

const struct call fenced_calls[] = {
    {"mrw_check", call_check, remove_target},
    {"mrw_open", call_open, remove_target},
    {"mrw_write", call_write, create_target_file},
    {"mrw_edit", call_edit, create_target_file},
    {"mrw_mkdir", call_mkdir, remove_target},
    {"mrw_rename", call_rename, remove_target},
    {"mrw_link", call_link, remove_target},
    {"mrw_symlink", call_symlink, remove_target},
    {"mrw_unlink", call_unlink, create_target_file},
    {"mrw_remove_tree", call_remove_tree, create_target_tree},
    {"mrw_chmod", call_chmod, create_target_file},
    {"mrw_touch", call_touch, create_target_file},
    {"mrw_write_with_result", call_write_with_result, create_target_file},
    {"mrw_edit_with_result", call_edit_with_result, create_target_file},
    {"mrw_spawn", call_spawn, remove_target},
    {0},
};

/* Registry mutations */

static void remove_extra_records(mrw_workspace *workspace)
{
    mrw_remove(workspace, get_sibling_path("extra"), nullptr);
    mrw_allow(workspace, get_sibling_path("extra"), false, nullptr);
    mrw_protect(workspace, get_sibling_path("app/kept"), false, nullptr);
    mrw_cap(workspace, "tool", false, nullptr);
}

static void add_extra_root(mrw_workspace *workspace)
{
    /* Skips the reset if the record is unchanged, because each mutation costs an fsync. */
    mrw_listing *listing = mrw_list(workspace, nullptr);
    const mrw_record *third_root = mrw_listing_record(listing, MRW_KIND_ROOT, 2);
    bool ready = third_root && strcmp(third_root->path, get_sibling_path("extra")) == 0 &&
                 !third_root->alias && third_root->access == MRW_ACCESS_INHERIT;
    mrw_listing_free(listing);
    if (ready)
        return;
    remove_extra_records(workspace);
    mrw_add(workspace, get_sibling_path("extra"), nullptr, MRW_ACCESS_INHERIT, 0, nullptr);
}

DEFINE_CALL(call_import)
{
    mrw_import *import = mrw_import_preview(workspace, "a.code-workspace", error);
    if (!import)
        return -1;
    for (const mrw_import_entry *const *entry = import->entries; *entry; entry++)
        append_output("%s %s %d %d\n", (*entry)->written, (*entry)->alias ? (*entry)->alias : "",
                      (*entry)->access, (*entry)->skipped);
    int result = mrw_import_commit(workspace, import, error);
    mrw_import_free(import);
    return result;
}

FORWARD_CALL(call_add, mrw_add, get_sibling_path("extra"), "extra", MRW_ACCESS_READ_ONLY, 0)
FORWARD_CALL(call_remove, mrw_remove, "3")
FORWARD_CALL(call_set_alias, mrw_set_alias, "3", "renamed")
FORWARD_CALL(call_set_access, mrw_set_access, "3", MRW_ACCESS_READ_ONLY)
FORWARD_CALL(call_move, mrw_move, "3", 1)
FORWARD_CALL(call_protect, mrw_protect, get_sibling_path("app/kept"), true)
FORWARD_CALL(call_allow, mrw_allow, get_sibling_path("extra"), true)
FORWARD_CALL(call_cap, mrw_cap, "tool", true)

const struct call registry_calls[] = {
    {"mrw_add", call_add, remove_extra_records},
    {"mrw_remove", call_remove, add_extra_root},
    {"mrw_set_alias", call_set_alias, add_extra_root},
    {"mrw_set_access", call_set_access, add_extra_root},
    {"mrw_move", call_move, add_extra_root},
    {"mrw_protect", call_protect, remove_extra_records},
    {"mrw_allow", call_allow, remove_extra_records},
    {"mrw_cap", call_cap, remove_extra_records},
    {"mrw_import_preview and mrw_import_commit", call_import, remove_extra_records},
    {0},
};

/* Queries */

DEFINE_CALL(call_workspace_open)
{
    mrw_workspace *second = mrw_workspace_open(mrw_workspace_primary(workspace), nullptr, error);
    if (!second)
        return -1;
    int result = mrw_has_records(second, error);
    append_output("%s %d", mrw_workspace_primary(second), result);
    mrw_workspace_close(second);
    return result;
}

DEFINE_CALL(call_list)
{
    mrw_listing *listing = mrw_list(workspace, error);
    if (!listing)
        return -1;
    const mrw_record *record;
    for (int kind = MRW_KIND_ROOT; kind <= MRW_KIND_ALLOWANCE; kind++)
        for (size_t i = 0; (record = mrw_listing_record(listing, kind, i)); i++)
            append_output("%d %s %s %d %d\n", kind, record->recorded_path,
                          record->alias ? record->alias : "", record->access, record->state);
    for (size_t i = 0; mrw_listing_cap(listing, i); i++)
        append_output("%s\n", mrw_listing_cap(listing, i));
    mrw_listing_free(listing);
    return 0;
}

/* Makes and reverts a change, so that `workspace` must fetch its records again. */
static void invalidate_cache(mrw_workspace *workspace)
{
    mrw_cap(workspace, "tool", true, nullptr);
    mrw_cap(workspace, "tool", false, nullptr);
}

DEFINE_CALL(call_changes)
{
    return mrw_changes_fd(workspace, error) < 0 ? -1 : mrw_changes_read(workspace, error);
}

static int append_and_free_command(mrw_command *command)
{
    if (!command)
        return -1;
    for (char *const *argument = command->argv; *argument; argument++)
        append_output("%s\n", *argument);
    append_output("%s %d", command->provider, command->full);
    mrw_command_free(command);
    return 0;
}

static int confine_with_provider(const char *provider, mrw_workspace *workspace, mrw_error **error)
{
    return append_and_free_command(mrw_confine(workspace, nullptr,
                                               &(mrw_sandbox_options){.provider = provider},
                                               (char *[]){"true", nullptr}, error));
}

DEFINE_CALL(call_confine)
{
    return confine_with_provider(nullptr, workspace, error);
}

DEFINE_CALL(call_confine_seatbelt)
{
    return confine_with_provider("seatbelt", workspace, error);
}

DEFINE_CALL(call_widen)
{
    char *primary = (char *)mrw_workspace_primary(workspace);
    char *argv[] = {"bwrap", "--ro-bind", "/",     "/",     "--dev", "/dev", "--tmpfs",
                    "/tmp",  "--bind",    primary, primary, "--",    "true", nullptr};
    return append_and_free_command(mrw_widen(workspace, nullptr, argv, error));
}

DEFINE_CALL(call_request)
{
    return append_and_free_text(
        mrw_request(workspace, "context", "{\"mode\":\"read-only\"}", error));
}

DEFINE_CALL(call_topology)
{
    return append_and_free_text(mrw_topology(workspace, nullptr, error));
}

DEFINE_CALL(call_export)
{
    return append_and_free_text(mrw_export(workspace, "b.dsh-workspace.json", error));
}

DEFINE_CALL(call_instructions)
{
    mrw_delivery *first = mrw_instructions(workspace, nullptr, error);
    if (!first)
        return -1;
    mrw_instruction_options options = {
        .ledger = first->ledger,
        .touched = (const char *[]){get_sibling_path("lib/deep/f"), nullptr}};
    mrw_delivery *second = mrw_instructions(workspace, &options, error);
    int result = second ? 0 : -1;
    append_output("%s%s", first->text, second ? second->text : "");
    mrw_delivery_free(first);
    mrw_delivery_free(second);
    return result;
}

DEFINE_CALL(call_route)
{
    mrw_owner *owner = mrw_route(workspace, "../lib/deep/f", error);
    if (!owner)
        return -1;
    append_output("%s %s %s", owner->root, owner->alias, owner->path);
    mrw_owner_free(owner);
    return 0;
}

DEFINE_CALL(call_browse_list)
{
    mrw_directory *directory = mrw_browse_list(workspace, "1", nullptr, nullptr, 0, error);
    if (!directory)
        return -1;
    for (size_t i = 0; i < directory->count; i++)
        append_output("%s %d\n", directory->entries[i]->name, directory->entries[i]->status.type);
    mrw_directory_free(directory);
    return 0;
}

DEFINE_CALL(call_browse_read)
{
    mrw_content *content = mrw_browse_read(workspace, "1", "AGENTS.md", nullptr, error);
    if (!content)
        return -1;
    append_output("%s", content->data);
    mrw_content_free(content);
    return 0;
}

DEFINE_CALL(call_watch)
{
    const mrw_event *event;
    mrw_watch *watch = mrw_watch_open(workspace, "1", "deep", error);
    int result = watch ? mrw_watch_next(watch, &event, error) : -1;
    mrw_watch_close(watch);
    return result;
}

FORWARD_CALL(call_has_records, mrw_has_records)
FORWARD_CALL(call_stat_version, mrw_stat_version, "a.code-workspace", &(mrw_file_version){0})
FORWARD_CALL(call_browse_stat, mrw_browse_stat, "1", "AGENTS.md", &(mrw_file_status){0})

const struct call query_calls[] = {
    {"mrw_list", call_list, nullptr},
    {"mrw_list after a change", call_list, invalidate_cache},
    {"mrw_workspace_open", call_workspace_open, nullptr},
    {"mrw_has_records", call_has_records, nullptr},
    {"mrw_request", call_request, nullptr},
    {"mrw_changes_fd and mrw_changes_read", call_changes, nullptr},
    {"mrw_stat_version", call_stat_version, nullptr},
    {"mrw_confine", call_confine, nullptr},
    {"mrw_confine for seatbelt", call_confine_seatbelt, nullptr},
    {"mrw_widen", call_widen, nullptr},
    {"mrw_topology", call_topology, nullptr},
    {"mrw_instructions", call_instructions, nullptr},
    {"mrw_route", call_route, nullptr},
    {"mrw_browse_stat", call_browse_stat, nullptr},
    {"mrw_browse_list", call_browse_list, nullptr},
    {"mrw_browse_read", call_browse_read, nullptr},
    {"mrw_watch_open and mrw_watch_next", call_watch, nullptr},
    {"mrw_export", call_export, nullptr},
    {0},
};
