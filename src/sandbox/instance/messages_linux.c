/* The encoding of MESSAGE_FAILED: `value` has the code and the errno, and the data has the message
 * and the hint. */
#include "sandbox/instance/messages.h"

#include <string.h>
#include <sys/socket.h>

void message_send_error(int socket, const struct error *err)
{
    char text[2 * ERROR_TEXT_MAX];
    const char *end = stpcpy(stpcpy(text, err->message) + 1, err->hint);
    struct packet packet = {MESSAGE_FAILED, (uint32_t)err->code << 16 | (uint16_t)err->sys,
                            .data = text, .size = end - text};
    packet_send(socket, &packet, MSG_DONTWAIT);
}

int message_decode_error(const struct packet *packet, struct error *err)
{
    ENSURE_ERROR(err);
    size_t length = strlen(packet->data);
    fail(err, packet->value >> 16, "%s", packet->data);
    err->sys = (uint16_t)packet->value;
    return length < packet->size ? hint(err, "%s", packet->data + length + 1) : -1;
}
