/* The methods that list and signal running commands. */
#pragma once

#include "daemon/methods/method.h"

extern const struct method command_methods[];
