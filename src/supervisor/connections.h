/* The supervisor's connections to launches: see sandbox/instance/messages.h. */
#pragma once

#include "supervisor/instance/instance.h"

/* Returns false if no descriptor is available, in which case `server` stays readable. */
bool accept_client(struct instance *instance, int server);
/* Reads the request of an FD_CLIENT or FD_NESTED_CLIENT. The first one creates the instance. */
void handle_client(struct instance *instance, int fd);
/* Reads the MESSAGE_STARTED of an FD_LAUNCH. */
void handle_launch(struct instance *instance, int fd);
