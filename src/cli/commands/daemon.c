#include <string.h>

#include "base/os.h"
#include "base/path.h"
#include "cli/command.h"
#include "cli/output.h"
#include "client/rpc.h"

constexpr long DEFAULT_IDLE_MS = 600L * 1000;

static const struct option_spec option_detach = {
    "detach", .help = "for run: continue in the background once the socket is ready"};
static const struct option_spec option_idle = {
    "idle", "SECONDS", .help = "for run: exit after this time without a client (default 600)"};

static int parse_idle_timeout(const char *text, long *idle_ms, struct error *err)
{
    char *end;
    double seconds = strtod(text, &end);

    if (*end || !(seconds >= 0.01 && seconds <= 1e6))
        return fail(err, MRW_E_USAGE, "--idle: expected 0.01 to 1000000 seconds, got '%s'", text);
    *idle_ms = (long)(seconds * 1000);
    return 0;
}

/* Prints {`key`: true, "pid": `pid`}, or {`key`: false, "pid": null} if `pid` is 0. */
static void print_pid_json(const char *key, long pid)
{
    if (pid)
        printf("{\"%s\":true,\"pid\":%ld}\n", key, pid);
    else
        printf("{\"%s\":false,\"pid\":null}\n", key);
}

/* Replaces this process with mrw-daemon. Returns only on failure. */
static int exec_daemon(const struct invocation *invocation, struct error *err)
{
    const char *idle = option_get_value(invocation, &option_idle);
    long idle_ms = DEFAULT_IDLE_MS;

    if (idle && parse_idle_timeout(idle, &idle_ms, err) < 0)
        return -1;

    /* Outside an install prefix, another user might own the file at the relative path. */
    char executable[PATH_MAX], daemon_path[PATH_MAX], idle_argument[24];
    if (os_get_executable_path(executable) < 0)
        return fail_errno(err, "cannot get the path of the mrw executable");
    if (path_resolve_install_relative(daemon_path, executable, MRW_COMMAND_TO_DAEMON,
                                      MRW_DAEMON_TO_COMMAND)) {
        snprintf(idle_argument, sizeof(idle_argument), "%ld", idle_ms);
        execl(daemon_path, daemon_path, idle_argument,
              option_get_value(invocation, &option_detach) ? "detach" : "foreground",
              invocation->json ? "json" : "text", (char *)nullptr);
        fail(err, MRW_E_DAEMON_UNAVAILABLE, "cannot execute %s: %s", daemon_path, strerror(errno));
    } else {
        fail(err, MRW_E_DAEMON_UNAVAILABLE,
             "cannot locate mrw-daemon: %s is not in an install prefix", executable);
    }
    return hint(err, "reinstall mrw; to run it from another directory, use a symlink, not a copy");
}

/* Calls `method` without autostart. Returns the daemon's pid, 0 if none is running, or -1. */
static long call_if_running(const char *method, struct channel *channel, cJSON **result,
                            struct error *err)
{
    AUTO_CLIENT struct client *client = client_new(nullptr, err);

    if (!client)
        return -1;
    client_disable_autostart(client);
    *result = client_open_channel(client, method, nullptr, channel, err);
    if (!*result)
        return err->code == MRW_E_MISSING ? 0 : -1;
    const cJSON *pid = json_get(*result, "pid");
    if (!pid || pid->valueint <= 0)
        return fail(err, MRW_E_DAEMON_UNAVAILABLE, "the daemon's response has no valid pid");
    return pid->valueint;
}

static int print_daemon_status(const struct invocation *invocation, struct error *err)
{
    AUTO_CHANNEL struct channel channel = CHANNEL_CLOSED;
    AUTO_JSON cJSON *status = nullptr;

    long pid = call_if_running("status", &channel, &status, err);
    if (pid < 0)
        return -1;
    if (pid > 0 && invocation->json)
        return print_json(json_put_bool(status, "running", true) ? TAKE(status) : nullptr, err);
    if (invocation->json)
        print_pid_json("running", 0);
    else if (pid == 0)
        puts("no daemon is running; the next command that needs one starts it");
    else
        printf("the daemon is running (pid %ld, mrw %s) for %s\n", pid,
               ESCAPED(json_get_string(status, "version") ?: "?"),
               ESCAPED(json_get_string(status, "stateDir") ?: "?"));
    return pid > 0 ? 0 : 1;
}

static int stop_daemon(const struct invocation *invocation, struct error *err)
{
    AUTO_CHANNEL struct channel channel = CHANNEL_CLOSED;
    AUTO_JSON cJSON *result = nullptr;

    long pid = call_if_running("stop", &channel, &result, err);
    if (pid < 0 || (pid > 0 && client_wait_for_exit(&channel, err) < 0))
        return -1;
    if (invocation->json)
        print_pid_json("stopped", pid);
    else if (pid > 0)
        printf("stopped the daemon (pid %ld)\n", pid);
    else
        puts("no daemon was running");
    return 0;
}

static int run_daemon(struct invocation *invocation, struct error *err)
{
    const char *action = invocation->operands[0];

    if (strcmp(action, "run") == 0)
        return exec_daemon(invocation, err);
    if (option_get_value(invocation, &option_detach) || option_get_value(invocation, &option_idle))
        return fail(err, MRW_E_USAGE, "--detach and --idle require `mrw daemon run`");
    if (strcmp(action, "status") == 0)
        return print_daemon_status(invocation, err);
    if (strcmp(action, "stop") == 0)
        return stop_daemon(invocation, err);
    fail(err, MRW_E_USAGE, "daemon: expected run, status or stop, got '%s'", action);
    return hint(err, "after a stop, the next command that needs the daemon starts it");
}

const struct command command_daemon = {
    .name = "daemon",
    .operands = {"run|status|stop", .min = 1, .max = 1, .choices = "run status stop"},
    .summary = "run, inspect or stop the daemon that stores the roots",
    .description =
        "The first command that needs the daemon starts it, and it exits after ten idle "
        "minutes.\n\n"
        "`run` starts it in the foreground, which shows startup errors. `status` exits with status "
        "1 if no daemon is running. `stop` returns once pending changes are stored and the daemon "
        "has unlocked the state directory. Neither `status` nor `stop` starts a daemon.",
    .example = "mrw daemon status --json",
    .options = OPTIONS(&option_detach, &option_idle, &option_json),
    .run = run_daemon,
};
