/* Accepts clients, limits their number, and tracks their pids. Call it on the event loop. */
#pragma once

/* Accepts connections on the borrowed socket `listen_fd`. Returns a libuv status. */
int acceptor_start(int listen_fd);
void acceptor_stop(void);
/* Whether a process that has connected is still running. `mrw run` executes its command, which has
 * no connection and cannot start a daemon, but may call mrw hours later. A reused pid only delays
 * the idle timeout. */
bool acceptor_has_running_clients(void);
