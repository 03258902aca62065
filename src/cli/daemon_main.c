/* mrw-daemon, which `mrw daemon run` executes. It is a separate executable so that no other command
 * loads libuv or libcrypto. Usage: mrw-daemon IDLE_MS detach|foreground json|text */
#include <string.h>

#include "cli/output.h"
#include "daemon/server/server.h"
#include "sandbox/process/tag.h"

static int run_server(long idle_ms, bool detach, bool json, struct error *err)
{
    pid_t child = detach ? server_open_detached(err) : server_open(err);

    if (child <= 0)
        return child < 0 ? -1 : server_run(idle_ms, err);
    printf(json ? "{\"running\":true,\"pid\":%d}\n" : "started the daemon (pid %d)\n", child);
    return flush_stdout(err);
}

int main(int argc, char **argv)
{
    struct error err;
    long idle_ms = argc == 4 ? strtol(argv[1], nullptr, 10) : 0;

    if (idle_ms <= 0) {
        fail(&err, MRW_E_USAGE, "mrw-daemon is internal to mrw");
        hint(&err, "use: mrw daemon run");
        return report_command_error(&err, false);
    }
    /* An unconfined command may have started the daemon. */
    process_tag_clear();
    bool detach = strcmp(argv[2], "detach") == 0, json = strcmp(argv[3], "json") == 0;
    return run_server(idle_ms, detach, json, &err) < 0 ? report_command_error(&err, json) : 0;
}
