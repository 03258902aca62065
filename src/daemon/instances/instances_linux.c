/* Supervisors are found by their sockets, not by registration, so a daemon that has just started
 * knows all of them before it acknowledges a change. */
#include "daemon/instances/instances.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/directory.h"
#include "base/path.h"
#include "daemon/instances/orphans.h"
#include "daemon/instances/pid_map.h"
#include "daemon/instances/supervisor_link.h"
#include "daemon/store/state_directory.h"

/* Enough for two mount probes of the supervisor, and less than a request's timeout. */
constexpr int SYNC_TIMEOUT_MS = 8000;

static const struct holder UNKNOWN_HOLDER = {0, "/", "could not be inspected", true};

/* A change that waits for supervisors. */
struct change {
    TAILQ_ENTRY(change) entry;
    uint32_t id;
    uint64_t deadline;
    const char *primary; /* nullptr only to clean up */
    const struct string_list *narrowed_paths;
    struct holder_list holders;
    struct supervisor_link **links; /* in `holders.arena`; those that have not responded */
    size_t link_count;
    holder_callback *on_done;
    void *context;
};

static LIST_HEAD(, supervisor_link) links;
static TAILQ_HEAD(, change) changes = TAILQ_HEAD_INITIALIZER(changes); /* oldest first */
static uv_timer_t timeout_timer;
static uv_fs_event_t directory_watch;
static char directory_path[PATH_MAX];

static void on_timeout(uv_timer_t *timer);

static void complete_changes(void)
{
    for (struct change *change = TAILQ_FIRST(&changes); change;) {
        if (change->link_count > 0) {
            change = TAILQ_NEXT(change, entry);
            continue;
        }
        TAILQ_REMOVE(&changes, change, entry);
        bool failed = change->holders.arena.failed;
        change->on_done(change->context, failed ? &UNKNOWN_HOLDER : change->holders.items,
                        failed ? 1 : change->holders.count);
        arena_clear(&change->holders.arena);
        free(change);
        change = TAILQ_FIRST(&changes);
    }
    uint64_t now = uv_now(uv_default_loop());
    const struct change *oldest = TAILQ_FIRST(&changes);
    if (oldest)
        uv_timer_start(&timeout_timer, on_timeout,
                       oldest->deadline > now ? oldest->deadline - now : 0, 0);
    else
        uv_timer_stop(&timeout_timer);
}

/* `name` is the instance's socket, or nullptr. `is_gone` means that its supervisor is. */
static void add_unreachable(struct change *change, const char *name, bool is_gone)
{
    bool narrows = change->narrowed_paths->count > 0;
    struct orphan_query query = {
        name,
        is_gone ? "has a supervisor that was killed" : "has a supervisor that does not respond",
        narrows ? change->narrowed_paths
                : &(struct string_list){.items = (char *[]){(char *)change->primary, nullptr}, 1},
        narrows};
    int found = name ? find_unreached_processes(&query, &change->holders) : -1;
    /* A supervisor that still exists may have admitted a launch that has not entered yet. */
    if (found < 0 || (found == 0 && !is_gone && narrows))
        holder_list_add(&change->holders,
                        (struct holder){0, query.paths->items[0], query.reason, narrows});
}

static void on_timeout(uv_timer_t *timer)
{
    struct change *oldest = TAILQ_FIRST(&changes);
    if (oldest && oldest->deadline <= uv_now(timer->loop)) {
        while (oldest->link_count > 0)
            add_unreachable(oldest, oldest->links[--oldest->link_count]->name, false);
    }
    complete_changes();
}

/* Returns the element of `change->links` that is `link`, or nullptr. */
static struct supervisor_link **find_link(struct change *change, const struct supervisor_link *link)
{
    for (size_t i = 0; i < change->link_count; i++)
        if (change->links[i] == link)
            return &change->links[i];
    return nullptr;
}

static bool is_awaited(const struct supervisor_link *link)
{
    for (struct change *change = TAILQ_FIRST(&changes); change; change = TAILQ_NEXT(change, entry))
        if (find_link(change, link))
            return true;
    return false;
}

/* A failure causes a reconnection or the timeout. */
static void send_sync(const struct change *change, struct supervisor_link *link)
{
    link_resume(link);
    AUTO_BUFFER struct string_buffer paths = {};
    for (char **path = change->narrowed_paths->items; path && *path; path++)
        buffer_append_n(&paths, *path, strlen(*path) + 1);
    bool fits = !paths.failed && paths.length < PACKET_BYTES_MAX;
    packet_send(link->fd,
                &(struct packet){MESSAGE_SYNC, change->id, .data = fits ? paths.data : "/",
                                 .size = fits ? paths.length : sizeof "/"},
                MSG_DONTWAIT);
}

/* One response may answer several changes, and only those that narrow are incomplete. */
static void add_reported_holders(struct change *change, const char *name,
                                 const struct packet *packet)
{
    struct pid_map pids = {};
    if (packet->size > 0)
        pid_map_load(&pids, name);
    const char *fields[3];
    size_t count = 0;
    bool narrows = change->narrowed_paths->count > 0;
    FOR_EACH_STRING (field, packet->data, packet->size) {
        fields[count++ % 3] = field;
        if (count % 3 != 0 || (fields[0][0] == KEEPS_ACCESS && !narrows))
            continue;
        pid_t pid = pid_map_translate(&pids, (pid_t)strtol(fields[0] + 1, nullptr, 10));
        holder_list_add(&change->holders, (struct holder){pid, fields[1], fields[2],
                                                          narrows && fields[0][0] != LACKS_ACCESS});
    }
    arena_clear(&pids.arena);
}

static void on_applied(struct supervisor_link *link, const struct packet *packet)
{
    for (struct change *change = TAILQ_FIRST(&changes); change;
         change = TAILQ_NEXT(change, entry)) {
        struct supervisor_link **slot = find_link(change, link);
        if (!slot || (int32_t)(change->id - packet->value) > 0)
            continue;
        *slot = change->links[--change->link_count];
        add_reported_holders(change, link->name, packet);
    }
    complete_changes();
}

static void on_reconnected(struct supervisor_link *link)
{
    for (struct change *change = TAILQ_FIRST(&changes); change; change = TAILQ_NEXT(change, entry))
        if (find_link(change, link))
            send_sync(change, link);
}

static void handle_connect_failure(struct change *change, const char *name, int cause)
{
    bool is_gone = cause == ECONNREFUSED;
    if (cause != ENOENT && !(is_gone && remove_orphaned_socket(name)) && change->primary)
        add_unreachable(change, name, is_gone);
}

static void on_closed(struct supervisor_link *link, int cause)
{
    LIST_REMOVE(link, entry);
    for (struct change *change = TAILQ_FIRST(&changes); change;
         change = TAILQ_NEXT(change, entry)) {
        struct supervisor_link **slot = find_link(change, link);
        if (slot) {
            *slot = change->links[--change->link_count];
            handle_connect_failure(change, link->name, cause);
        }
    }
    complete_changes();
}

static bool has_link(const char *name)
{
    for (auto link = LIST_FIRST(&links); link; link = LIST_NEXT(link, entry))
        if (strcmp(link->name, name) == 0)
            return true;
    return false;
}

/* `change` may be nullptr. */
static void attach_supervisors(struct change *change)
{
    static const struct link_callbacks callbacks = {is_awaited, on_applied, on_reconnected,
                                                    on_closed};
    AUTO_DIR DIR *entries = opendir(directory_path);
    for (const struct dirent *entry; entries && (entry = read_directory_entry(entries));) {
        const char *name = entry->d_name;
        if (strncmp(name, NAMESPACE_SOCKET_PREFIX, strlen(NAMESPACE_SOCKET_PREFIX)) != 0 ||
            has_link(name))
            continue;
        struct supervisor_link *link = link_open(name, &callbacks);
        if (link)
            LIST_INSERT_HEAD(&links, link, entry);
        else if (change)
            handle_connect_failure(change, name, errno);
    }
    if (change && change->primary && errno && errno != ENOENT)
        add_unreachable(change, nullptr, false);
}

void instances_attach_all(void)
{
    attach_supervisors(nullptr);
}

static void on_directory_event(uv_fs_event_t *, const char *, int, int)
{
    attach_supervisors(nullptr);
}

void instances_init(void)
{
    /* Each mount and each running command needs a descriptor. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});

    /* If this fails, there is no instance yet, and the first launch creates the directory. */
    CLEANUP(instance_directory_close) struct instance_directory directory;
    if (instance_directory_open(&directory, daemon_dir.path, nullptr) == 0)
        instance_directory_refill_spares(&directory);
    path_copy(directory_path, directory.path);
    uv_timer_init(uv_default_loop(), &timeout_timer);
    uv_fs_event_init(uv_default_loop(), &directory_watch);
    uv_fs_event_start(&directory_watch, on_directory_event, directory_path, 0);

    /* With a change, it also removes the sockets of instances that are gone. */
    attach_supervisors(&(struct change){});
}

/* A hung instance must not delay a change that does not concern it. */
static bool is_in_scope(const struct supervisor_link *link, const char *primary,
                        const struct string_list *foreign_paths)
{
    FOR_EACH_STRING (item, link->scope.data, link->scope.length) {
        if (*item == SCOPE_PRIMARY && strcmp(item + 1, primary) == 0)
            return true;
        for (size_t i = 0; i < foreign_paths->count; i++)
            if (path_overlaps(item + 1, foreign_paths->items[i]))
                return true;
    }
    /* An unread packet may be a newer scope. */
    return link->scope.length == 0 || recv(link->fd, &(char){}, 1, MSG_PEEK | MSG_DONTWAIT) >= 0;
}

void instances_apply_change(const char *primary, const struct string_list *narrowed_paths,
                            const struct string_list *foreign_paths, holder_callback *on_done,
                            void *context)
{
    static uint32_t last_id;
    struct change *change = malloc(sizeof *change);
    if (!change) {
        on_done(context, &UNKNOWN_HOLDER, 1);
        return;
    }
    *change = (struct change){.id = ++last_id,
                              .deadline = uv_now(uv_default_loop()) + SYNC_TIMEOUT_MS,
                              .primary = primary,
                              .narrowed_paths = narrowed_paths,
                              .on_done = on_done,
                              .context = context};
    attach_supervisors(change);
    for (auto link = LIST_FIRST(&links); link; link = LIST_NEXT(link, entry)) {
        if (!is_in_scope(link, primary, foreign_paths))
            continue;
        ARENA_APPEND(&change->holders.arena, change->links, change->link_count, link);
        send_sync(change, link);
    }
    TAILQ_INSERT_TAIL(&changes, change, entry);
    complete_changes();
}
