/* The write-restricted token. A write must pass two access checks: one with the user's SIDs, and
 * one with only the restricting SIDs. */
#pragma once

#include "resource.h"

/* The restricting SIDs are `run_sid`, which the default DACL also allows; `roots_sid` unless it is
 * null; and Everyone and the logon session, which programs need to start. Fails unless an access
 * check shows that the system enforces the restriction. */
[[nodiscard]] HANDLE token_create(PSID run_sid, PSID roots_sid);

/* Returns a descriptor whose protected DACL allows only SYSTEM, the current user and `extra_sid`
 * (Administrators if null), with inheritable ACEs if `is_directory`. Free it with LocalFree(). */
[[nodiscard]] PSECURITY_DESCRIPTOR create_private_descriptor(PSID extra_sid, bool is_directory);
