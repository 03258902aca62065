/* The method that moves the records of a workspace to a renamed primary. */
#pragma once

#include "daemon/methods/method.h"

extern const struct method relocate_methods[];
