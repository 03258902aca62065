/* Detection of unresponsive mounts. */
#pragma once

#include "base/error.h"

/* Fails with `unresponsive` if a lookup of .git in one of `directories` times out. */
int probe_mounts(char *const directories[], size_t count, struct error *err);
