/* The daemon's lifecycle: startup, the event loop, and shutdown. A process has one server. */
#pragma once

#include "base/error.h"

struct connection;

/* Acquires the state directory and listens on its socket. */
int server_open(struct error *err);
/* server_open() without inherited descriptors, terminal or cwd. Returns like fork(). */
pid_t server_open_detached(struct error *err);
/* Runs until a stop request or signal, or until `idle_ms` pass without a client. Fails if the state
 * directory was replaced. The process must exit afterwards. */
int server_run(long idle_ms, struct error *err);

/* Shuts down after the current response, and keeps `connection` open until the process exits. */
void server_schedule_shutdown(struct connection *connection);
/* Starts the shutdown unless state_dir_is_intact(). */
void server_check_state_directory(void);
