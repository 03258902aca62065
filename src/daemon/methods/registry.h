/* The methods that list, find and edit records. */
#pragma once

#include "daemon/methods/method.h"

extern const struct method registry_methods[];
