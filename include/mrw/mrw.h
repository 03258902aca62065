/* libmrwfence: file operations and sandboxed commands that enforce one list of roots. */
#ifndef MRW_MRW_H
#define MRW_MRW_H

#include <mrw/context.h>
#include <mrw/error.h>
#include <mrw/fence.h>
#include <mrw/sandbox.h>
#include <mrw/workspace.h>

#endif
