#include "client/autostart.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/os.h"
#include "base/path.h"
#include "base/string_list.h"
#include "base/subprocess.h"
#include "client/client_internal.h"
#include "protocol/record_json.h"
#include "protocol/socket.h"

#define INSTALL_HINT "install mrw, or set $MRW_EXECUTABLE to its absolute path"

static bool find_program(const char *directory, const char *name, char out[PATH_MAX])
{
    char path[PATH_MAX];

    return path_join(path, directory, name) == 0 && realpath(path, out) && access(out, X_OK) == 0;
}

/* Searches the installation prefix of `file`, which must be in PREFIX/bin, PREFIX/lib or
 * PREFIX/lib/TRIPLET. Files near any other location are untrusted. */
static bool find_in_prefix(char *file, char out[PATH_MAX])
{
    static const char *const directories[] = {"bin", "lib", "lib32", "lib64"};

    for (int level = 0; level < 2 && path_strip_name(file); level++)
        if (find_name_index(directories, COUNT_OF(directories), path_get_name(file)) >= 0)
            return find_program(file, "../bin/mrw", out);
    return false;
}

static bool find_executable(char out[PATH_MAX])
{
    static const char symbol = 0;
    char own_path[PATH_MAX];
    Dl_info info;

    /* For an executable, dladdr() returns only argv[0]. */
    bool shared = dladdr(&symbol, &info) && strstr(info.dli_fname, "/libmrwfence.");
    bool found = shared ? realpath(info.dli_fname, own_path) != nullptr
                        : os_get_executable_path(own_path) == 0;
    if (found && strcmp(path_get_name(own_path), "mrw") == 0)
        return path_copy(out, own_path) == 0;
    return (found && find_in_prefix(own_path, out)) || find_program(MRW_INSTALL_BINDIR, "mrw", out);
}

const char *client_get_executable(struct client *client, struct error *err)
{
    char *cached = client->executable;
    const char *configured = cached ?: getenv("MRW_EXECUTABLE") ?: "";
    char found[PATH_MAX];

    if (*configured && *configured != '/') {
        fail(err, MRW_E_NOT_ABSOLUTE, "the mrw executable '%s' is not an absolute path",
             configured);
        return hint_null(err, "specify a path that starts with /; $PATH is never searched");
    }
    if (cached)
        return cached;
    if (!*configured && !find_executable(found)) {
        fail(err, MRW_E_DAEMON_UNAVAILABLE,
             "cannot find the mrw executable in the library's prefix or in " MRW_INSTALL_BINDIR);
        return hint_null(err, INSTALL_HINT);
    }
    char *copy = strdup(*configured ? configured : found);
    if (!copy)
        return fail_memory_null(err);
    /* Another thread may have stored its copy first. */
    if (!atomic_compare_exchange_strong(&client->executable, &cached, copy))
        free(copy);
    return client->executable;
}

/* The daemon outlives the host, so it inherits only the variables it needs, and no secrets. */
static void build_environment(const struct client *client, struct string_list *environment)
{
    static const char *const inherited_names[] = {
        "HOME",         "XDG_STATE_HOME", "XDG_CACHE_HOME", "LD_LIBRARY_PATH",
        "ASAN_OPTIONS", "UBSAN_OPTIONS",  "TSAN_OPTIONS",
    };

    strlist_printf(environment, "MRW_HOME=%s", client->state_dir);
    for (size_t i = 0; i < COUNT_OF(inherited_names); i++)
        if (getenv(inherited_names[i]))
            strlist_printf(environment, "%s=%s", inherited_names[i], getenv(inherited_names[i]));
}

/* The child forks the daemon, prints a report and exits, so the host has no process to reap. */
static int wait_for_report(pid_t child, struct channel *output, int timeout_ms, struct error *err)
{
    ENSURE_ERROR(err);
    AUTO_JSON cJSON *report = nullptr;

    int received = channel_receive(output, get_monotonic_ms() + timeout_ms, &report, err);
    if (received <= 0 && !output->lost)
        kill(child, SIGKILL);
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR)
        continue;

    if (received > 0)
        return json_get(report, "error") ? error_from_json(json_get(report, "error"), err) : 0;
    if (received < 0 && err->code == MRW_E_NO_MEMORY)
        return -1;
    fail(err, MRW_E_DAEMON_UNAVAILABLE, "the daemon %s",
         received == 0 ? "did not start in time" : "exited during startup");
    return hint(err, "to see the cause, run the daemon in a terminal: mrw daemon run");
}

int client_start_daemon(struct client *client, struct error *err)
{
    AUTO_STRING_LIST struct string_list environment = {};
    const char *executable = client_get_executable(client, err);
    int socket_fds[2];

    if (!executable)
        return -1;
    build_environment(client, &environment);
    if (environment.arena.failed)
        return fail_memory(err);
    if (socket_create_pair(socket_fds) < 0)
        return fail_errno(err, "cannot start the daemon");

    AUTO_CHANNEL struct channel output = {.fd = socket_fds[0]};
    /* The daemon itself changes its cwd and closes inherited descriptors. */
    char *argv[] = {(char *)executable, "daemon", "run", "--detach", "--json", nullptr};
    pid_t child = spawn_process(argv, environment.items,
                                (int[]){SPAWN_DEV_NULL, socket_fds[1], SPAWN_DEV_NULL});
    close_fd(&socket_fds[1]);
    if (child > 0)
        return wait_for_report(child, &output, client->timeout_ms, err);
    if (errno == ENOMEM)
        return fail_memory(err);
    fail(err, MRW_E_DAEMON_UNAVAILABLE, "cannot start the daemon with %s: %s", executable,
         strerror(errno));
    return hint(err, INSTALL_HINT);
}
