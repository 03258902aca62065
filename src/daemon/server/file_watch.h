/* The methods files.watch and files.unwatch. */
#pragma once

#include "daemon/methods/method.h"

extern const struct method file_watch_methods[];
