#include "client/channel.h"

#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/file.h"

constexpr int READ_SIZE = 16 * 1024;
constexpr int MESSAGE_BYTES_MAX = 64 << 20;

static int wait_for_events(const struct channel *channel, short events, int64_t deadline,
                           struct error *err)
{
    struct pollfd ready = {.fd = channel->fd, .events = events};

    for (;;) {
        int64_t remaining = deadline - get_monotonic_ms();
        int count = poll(&ready, 1, MAX(0, MIN(remaining, INT32_MAX)));
        if (count < 0 && errno != EINTR)
            return fail_errno(err, "cannot poll the daemon's socket");
        if (count > 0 || (count == 0 && remaining <= INT32_MAX))
            return count;
    }
}

static int fail_transfer(struct channel *channel, bool at_eof, struct error *err)
{
    if (!at_eof && errno != EPIPE && errno != ECONNRESET && errno != ENOTCONN)
        return fail_errno(err, "cannot communicate with the daemon");
    channel->lost = true;
    fail(err, MRW_E_DAEMON_UNAVAILABLE, "the daemon closed the connection");
    return hint(err, "retry; to see why the daemon exits, run it in a terminal: mrw daemon run");
}

int channel_send(struct channel *channel, const struct string_buffer *lines, int64_t deadline,
                 struct error *err)
{
    if (lines->failed)
        return fail_memory(err);
    for (size_t done = 0; done < lines->length;) {
        ssize_t size = send(channel->fd, lines->data + done, lines->length - done, MSG_NOSIGNAL);
        if (size >= 0) {
            done += size;
            continue;
        }
        if (errno != EAGAIN && errno != EINTR)
            return fail_transfer(channel, false, err);
        int ready = wait_for_events(channel, POLLOUT, deadline, err);
        if (ready <= 0)
            return ready;
    }
    return 1;
}

static int fill_input(struct channel *channel, int64_t deadline, struct error *err)
{
    struct string_buffer *input = &channel->input;

    if (channel->consumed > 0) {
        input->length -= channel->consumed;
        memmove(input->data, input->data + channel->consumed, input->length);
        channel->consumed = 0;
    }
    if (input->length > MESSAGE_BYTES_MAX)
        return fail(err, MRW_E_TOO_LARGE, "the daemon's response is longer than 64 MiB");
    char *end = buffer_reserve(input, READ_SIZE);
    if (!end)
        return fail_memory(err);

    for (;;) {
        int ready = wait_for_events(channel, POLLIN, deadline, err);
        if (ready <= 0)
            return ready;
        ssize_t size = recv(channel->fd, end, input->capacity - input->length - 1, 0);
        if (size > 0) {
            end[size] = '\0';
            input->length += size;
            return 1;
        }
        if (size == 0 || (errno != EAGAIN && errno != EINTR))
            return fail_transfer(channel, size == 0, err);
    }
}

int channel_receive_line(struct channel *channel, int64_t deadline, char **line, size_t *length,
                         struct error *err)
{
    const struct string_buffer *input = &channel->input;
    char *end = nullptr;

    for (size_t searched = 0; !end;) {
        size_t pending = input->length - channel->consumed;
        int received = pending > searched ? 1 : fill_input(channel, deadline, err);
        if (received <= 0)
            return received;
        pending = input->length - channel->consumed;
        end = memchr(input->data + channel->consumed + searched, '\n', pending - searched);
        searched = pending;
    }
    *end = '\0';
    *line = input->data + channel->consumed;
    *length = end - *line;
    channel->consumed += *length + 1;
    return 1;
}

int channel_receive(struct channel *channel, int64_t deadline, cJSON **message, struct error *err)
{
    char *line;
    size_t length;

    int received = channel_receive_line(channel, deadline, &line, &length, err);
    if (received <= 0)
        return received;
    *message = channel_parse_message(line, length, err);
    return *message ? 1 : -1;
}

cJSON *channel_parse_message(const char *json, size_t length, struct error *err)
{
    ENSURE_ERROR(err);
    return json_parse(json, length, MRW_E_DAEMON_UNAVAILABLE, err)
               ?: fail_null(err, err->code, "cannot parse the daemon's message: %s", err->message);
}

void channel_close(struct channel *channel)
{
    close_fd(&channel->fd);
    buffer_clear(&channel->input);
    *channel = CHANNEL_CLOSED;
}
