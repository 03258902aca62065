/* The ssh-agent that a confined command may connect to. Linux only. */
#pragma once

#include "policy/grants.h"

/* Returns an O_PATH descriptor for SSH_AUTH_SOCK, or -1 if the socket is absent or untrusted. */
[[nodiscard]] int ssh_agent_open(const struct grants *grants, char *const envp[]);
