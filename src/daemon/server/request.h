/* Parses a request, runs its method, and appends the response. */
#pragma once

#include "daemon/server/connection.h"

/* Appends the response to `connection->output`, or sets `connection->request` and later calls
 * connection_resume(). */
void request_handle_line(struct connection *connection, const char *line, size_t length);
/* Whether `connection` waits for an edit that can no longer be cancelled. */
bool request_is_edit_running(const struct connection *connection);
/* Detaches the request of a closing connection. Returns false if it may still take effect. */
bool request_cancel(struct connection *connection);
