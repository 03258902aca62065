/* Stores and removes the ACEs that give a capability SID write access to a directory tree. Other
 * ACEs are never modified. */
#pragma once

#include "directory.h"

/* Returns immediately if the grant exists. Otherwise Windows propagates it to every file. */
[[nodiscard]] int dacl_grant(const struct directory *directory, PSID sid);
/* Removes the ACEs of every root set from the tree. */
[[nodiscard]] int dacl_revoke(const struct directory *directory);
