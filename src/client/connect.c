#include "client/connect.h"

#include <poll.h>

#include "base/file.h"
#include "client/autostart.h"
#include "client/client_internal.h"
#include "protocol/protocol.h"
#include "protocol/socket.h"

/* The time for another client's daemon to start listening, or for a stopping one to exit. */
constexpr int RESTART_DELAY_MS = 50;

int client_fail_timeout(const struct client *client, const struct channel *channel,
                        struct error *err)
{
    ENSURE_ERROR(err);
    pid_t pid = 0;

    if (channel->fd >= 0)
        socket_get_peer(channel->fd, &(uid_t){}, &pid);
    fail(err, MRW_E_DAEMON_UNAVAILABLE, "the daemon of %s did not respond in time",
         client->state_dir);
    hint(err, "if the daemon is suspended or hung, kill it; mrw then restarts it");
    return pid ? hint(err, "%s: kill -KILL %ld", err->hint, (long)pid) : -1;
}

static int check_peer(const struct client *client, int fd, struct error *err)
{
    uid_t uid;

    if (socket_get_peer(fd, &uid, &(pid_t){}) < 0)
        return fail_errno(err, "cannot get the uid of the daemon in %s", client->state_dir);
    if (uid == geteuid())
        return 0;
    fail(err, MRW_E_STORAGE_UNAVAILABLE, "the daemon in %s belongs to another user (uid %ld)",
         client->state_dir, (long)uid);
    return hint(err, "run mrw as the daemon's user, or set $MRW_HOME to a directory that you own");
}

static int fail_to_connect(const struct client *client, struct error *err)
{
    fail_errno(err, "cannot connect to %s/" SOCKET_NAME, client->state_dir);
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
        return -1;
    error_set_code(err, MRW_E_STORAGE_UNAVAILABLE);
    return hint(err, "you must own the state directory, and any sandbox must allow connections to "
                     "it; set $MRW_HOME to select another directory");
}

int client_connect(struct client *client, struct channel *channel, struct error *err)
{
    ENSURE_ERROR(err);
    int64_t deadline = get_monotonic_ms() + client->timeout_ms;

    for (int64_t next_start_at = 0;;) {
        channel->fd = socket_connect(client->state_dir, SOCKET_NAME);
        if (channel->fd >= 0)
            return check_peer(client, channel->fd, err);

        bool absent = errno == ENOENT || errno == ECONNREFUSED || errno == ENOTSOCK;
        if (!absent && errno != EAGAIN && errno != EINTR)
            return fail_to_connect(client, err);
        if (absent && client->autostart_disabled)
            return fail(err, MRW_E_MISSING, "no daemon is running for %s", client->state_dir);
        if (get_monotonic_ms() >= deadline && !absent)
            return client_fail_timeout(client, channel, err);
        if (get_monotonic_ms() >= deadline && next_start_at) {
            fail(err, MRW_E_REGISTRY_CONTENDED,
                 "a process holds the lock on %s, but no daemon listens on its socket",
                 client->state_dir);
            return hint(err,
                        "terminate the process that has mrw.lock open; if the directory is shared "
                        "with another machine, set $MRW_HOME to a local one");
        }

        if (absent && get_monotonic_ms() >= next_start_at) {
            if (client_start_daemon(client, err) < 0 && err->code != MRW_E_REGISTRY_CONTENDED)
                return -1;
            next_start_at = get_monotonic_ms() + RESTART_DELAY_MS;
        } else {
            poll(nullptr, 0, RETRY_DELAY_MS);
        }
    }
}
