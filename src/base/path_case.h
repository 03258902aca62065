/* Paths on file systems that ignore letter case or normalize names. */
#pragma once

#include <limits.h>

/* Replaces each component of canonical `path` with the name that readdir() returns for it. Returns
 * 0, or -1 with errno: ENOENT if a component exists but matches no directory entry. */
int path_normalize_case(char path[PATH_MAX]);
/* Swaps the case of the ASCII letters in the last component. Returns false if it has none. */
bool path_swap_case(char *path);
