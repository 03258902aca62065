/* Non-blocking input and output for clients: see connection.h.
 *
 * A connection is not read while its request is in progress or its output is blocked, so a client
 * that sends without reading fills only the kernel's buffers. All connections share one memory
 * budget. That budget, and the guarantee that a flushed notification is in the peer's socket and
 * not in a queue, require polled descriptors instead of libuv streams. */
#include "daemon/server/connection.h"

#include <string.h>
#include <sys/socket.h>

#include "daemon/server/events.h"
#include "daemon/server/jsonrpc.h"
#include "daemon/server/request.h"

constexpr int BUDGET_BYTES = 3 << 20;
constexpr int UNBUDGETED_BYTES = 1024; /* a connection that uses less is exempt from the budget */
constexpr int READ_BYTES = 16 * 1024;
constexpr int WRITE_BYTES = 128 * 1024; /* responses to pipelined requests are batched up to this */

struct connection_set connections;

static bool is_draining;
static bool has_orphaned_listeners; /* a closed connection still has listeners */
static size_t total_budgeted_bytes;
static struct string_buffer spare_output; /* an empty, allocated buffer for reuse */

static void on_poll_event(uv_poll_t *poll, int status, int events);

static void update_activity_time(struct connection *connection)
{
    connections.active_at = connection->active_at = uv_now(uv_default_loop());
}

static void remove_listeners(struct connection *connection)
{
    while (!LIST_EMPTY(&connection->listeners))
        listener_remove(LIST_FIRST(&connection->listeners));
}

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = handle->data;
    remove_listeners(connection);
    LIST_REMOVE(connection, link);
    buffer_clear(&connection->output);
    free(connection);
}

static bool has_output(const struct connection *connection)
{
    return connection->output.length > 0 || connection->output.failed;
}

void connection_close(struct connection *connection)
{
    static const char closing[] = JSONRPC_EMPTY_NOTIFICATION("closing");

    if (connection->fd < 0)
        return;
    /* This notification means that every request without a response can be retried safely. */
    if (request_cancel(connection) && !has_output(connection) && !connection->input_ended)
        send(connection->fd, closing, sizeof(closing) - 1, MSG_NOSIGNAL);

    /* A child process that probes a mount temporarily has a copy of each descriptor. */
    if (!connection->has_duplicate_fd)
        shutdown(connection->fd, SHUT_RDWR);
    /* libuv must unregister the descriptor before its number can be reused. */
    uv_close((uv_handle_t *)&connection->poll, on_closed);
    close_fd(&connection->fd);
    buffer_clear(&connection->input);
    buffer_clear(&connection->output);
    total_budgeted_bytes -= connection->budgeted_bytes;
    connection->budgeted_bytes = 0;
    connections.open_count--;
    has_orphaned_listeners |= connection->listener_count > 0;
    update_activity_time(connection);
}

static void update_budgeted_bytes(struct connection *connection)
{
    size_t bytes =
        connection->input.length + connection->output.capacity + connection->attached_bytes;
    if (bytes < UNBUDGETED_BYTES)
        bytes = 0;
    if (connection->budgeted_bytes == 0)
        connection->budgeted_since = uv_now(uv_default_loop());
    total_budgeted_bytes += bytes - connection->budgeted_bytes;
    connection->budgeted_bytes = bytes;
}

/* Closes connections in the order of `budgeted_since`. A single connection may exceed the budget,
 * because the size of each request and response is limited. Closing one whose edit is running would
 * leave the outcome unknown, and the thread pool bounds their number. */
static void enforce_memory_budget(void)
{
    while (total_budgeted_bytes > BUDGET_BYTES) {
        struct connection *oldest = nullptr;
        for (auto peer = LIST_FIRST(&connections.list); peer; peer = LIST_NEXT(peer, link))
            if (peer->budgeted_bytes > 0 && !request_is_edit_running(peer) &&
                (!oldest || peer->budgeted_since <= oldest->budgeted_since))
                oldest = peer;
        if (!oldest || oldest->budgeted_bytes == total_budgeted_bytes)
            return;
        connection_close(oldest);
    }
}

static void set_poll_events(struct connection *connection, int events)
{
    if (events == connection->poll_events)
        return;
    connection->poll_events = events;
    if ((events ? uv_poll_start(&connection->poll, events, on_poll_event)
                : uv_poll_stop(&connection->poll)) < 0)
        connection_close(connection);
}

static void recycle_output(struct string_buffer *output)
{
    if (spare_output.data || output->failed || output->capacity > 2 * WRITE_BYTES) {
        buffer_clear(output);
        return;
    }
    spare_output = (struct string_buffer){.data = output->data, .capacity = output->capacity};
    *output = (struct string_buffer){};
}

bool connection_flush(struct connection *connection)
{
    struct string_buffer *output = &connection->output;

    if (output->failed)
        connection_close(connection);
    while (connection->fd >= 0 && connection->sent_bytes < output->length) {
        ssize_t size = send(connection->fd, output->data + connection->sent_bytes,
                            output->length - connection->sent_bytes, MSG_NOSIGNAL);
        if (size >= 0) {
            connection->sent_bytes += size;
        } else if (errno == EAGAIN) {
            update_budgeted_bytes(connection);
            set_poll_events(connection, UV_WRITABLE);
            enforce_memory_budget();
            return false;
        } else if (errno != EINTR) {
            connection_close(connection);
        }
    }
    recycle_output(output);
    connection->sent_bytes = 0;
    return connection->fd >= 0;
}

static void reject_long_line(struct connection *connection)
{
    struct error err;

    fail(&err, MRW_E_TOO_LARGE, "a request is at most 1 MiB");
    jsonrpc_append_error(&connection->output, &JSONRPC_NULL_ID, JSONRPC_INVALID_REQUEST, &err,
                         nullptr);
    connection_flush(connection);
    connection_close(connection);
}

/* Handles complete lines until the connection has to wait. Returns the bytes consumed. */
static size_t handle_lines(struct connection *connection, const char *bytes, size_t length)
{
    size_t used = 0;

    for (const char *end; used < length && !connection->request && !is_draining &&
                          (end = memchr(bytes + used, '\n', length - used));) {
        const char *line = bytes + used;
        size_t size = end - line;

        used += size + 1;
        if (!connection->output.data && !connection->output.failed) {
            connection->output = spare_output;
            spare_output = (struct string_buffer){};
        }
        if (size > REQUEST_BYTES_MAX)
            reject_long_line(connection);
        else if (size > 1 || (size == 1 && end[-1] != '\r'))
            request_handle_line(connection, line, size);
        if (connection->fd < 0 ||
            (connection->output.length >= WRITE_BYTES && !connection_flush(connection)))
            break;
    }
    return used;
}

/* Handles the lines in `bytes`, buffers the remainder, and updates the poll events. */
static void process_input(struct connection *connection, const char *bytes, size_t length)
{
    size_t used = has_output(connection) ? 0 : handle_lines(connection, bytes, length);

    if (connection->fd < 0)
        return;
    if (used < length)
        buffer_append_n(&connection->input, bytes + used, length - used);
    /* Only on_poll_event() may flush blocked output, because it then handles the buffered input. */
    bool is_blocked = connection->poll_events == UV_WRITABLE && has_output(connection);
    if (is_blocked || !connection_flush(connection) || connection->request) {
        if (connection->input.failed)
            connection_close(connection);
    } else if (connection->input_ended || connection->input.failed || is_draining) {
        connection_close(connection);
    } else {
        set_poll_events(connection, UV_READABLE);
    }
    if (connection->fd >= 0)
        update_budgeted_bytes(connection);
    enforce_memory_budget();
}

void connection_resume(struct connection *connection)
{
    if (!connection_flush(connection))
        return;
    if (connection->poll_events == UV_WRITABLE)
        set_poll_events(connection, UV_READABLE);

    /* Handling a line may close the connection, which frees its buffers. */
    AUTO_BUFFER struct string_buffer buffered = connection->input;
    connection->input = (struct string_buffer){};
    process_input(connection, buffered.data, buffered.length);
}

/* A connection can be closed during a listener's callback, so its listeners are removed later.
 * on_closed() is too late, because one loop iteration may open and close a thousand connections. */
static void remove_orphaned_listeners(void)
{
    if (!has_orphaned_listeners)
        return;
    for (auto peer = LIST_FIRST(&connections.list); peer; peer = LIST_NEXT(peer, link))
        if (peer->fd < 0)
            remove_listeners(peer);
    has_orphaned_listeners = false;
}

static void receive_input(struct connection *connection)
{
    static char bytes[READ_BYTES];
    struct string_buffer *input = &connection->input;

    ssize_t size = recv(connection->fd, bytes, sizeof(bytes), 0);
    if (size < 0) {
        if (errno != EAGAIN && errno != EINTR)
            connection_close(connection);
        return;
    }
    remove_orphaned_listeners();
    update_activity_time(connection);
    connection->input_ended = size == 0;
    if (input->length == 0) {
        process_input(connection, bytes, size);
        return;
    }

    /* The last line before EOF needs no newline. */
    buffer_append_n(input, size ? bytes : "\n", size ? size : 1);
    if (input->failed) {
        connection_close(connection);
    } else if (size == 0 || memchr(bytes, '\n', size)) {
        connection_resume(connection);
    } else if (input->length > REQUEST_BYTES_MAX) {
        reject_long_line(connection);
    } else {
        update_budgeted_bytes(connection);
        enforce_memory_budget();
    }
}

static void on_poll_event(uv_poll_t *poll, int status, int events)
{
    struct connection *connection = poll->data;

    if (status < 0)
        connection_close(connection);
    else if (events & UV_WRITABLE)
        connection_resume(connection);
    else if (connection->request) /* Stopping lazily saves two system calls in most requests. */
        set_poll_events(connection, 0);
    else
        receive_input(connection);
}

void connection_open(int fd)
{
    struct connection *connection = calloc(1, sizeof(*connection));
    if (!connection || uv_poll_init(uv_default_loop(), &connection->poll, fd) < 0) {
        free(connection);
        close(fd);
        return;
    }

    connection->fd = fd;
    connection->poll.data = connection;
    LIST_INSERT_HEAD(&connections.list, connection, link);
    connections.open_count++;
    update_activity_time(connection);
    /* The first request has usually arrived already, so it is handled in this loop iteration. */
    receive_input(connection);
    if (connection->fd >= 0 && !has_output(connection))
        set_poll_events(connection, UV_READABLE);
}

void connection_drain_all(void)
{
    is_draining = true;
    for (auto peer = LIST_FIRST(&connections.list); peer; peer = LIST_NEXT(peer, link))
        if (!request_is_edit_running(peer))
            connection_close(peer);
}
