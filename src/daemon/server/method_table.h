/* Finds a method of the socket protocol by name. */
#pragma once

#include "daemon/methods/method.h"

/* Returns nullptr if there is no method `name`. */
const struct method *method_find(const char *name);
